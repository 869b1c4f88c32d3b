import { Hono } from "hono";
import * as z from "zod";
import { TeamSlug } from "../../../../core/accounts/names.ts";
import { listLiveGrants } from "../../../../db/grants.ts";
import { revokeGrant } from "../../../services/accounts/revoke.ts";
import { createTeam } from "../../../services/accounts/teams.ts";
import { field, type PageEnv, redirectTo } from "../../pages/visit.ts";
import { change } from "../change.ts";
import { asMember } from "../member.tsx";
import { done } from "../notice.ts";
import { parseForm } from "../parts/forms.tsx";
import { oneLine } from "../parts/one-line.ts";
import { workspacePath } from "../paths.ts";
import { deletionPages } from "./deletion.tsx";
import { showAccount } from "./page.tsx";

const NewTeam = z.object({ team: TeamSlug });

export const accountPages = new Hono<PageEnv>();

accountPages.get(
  "/",
  asMember("read", (member) => showAccount(member)),
);

accountPages.post(
  "/",
  change(
    "read",
    async ({ c, user }) => {
      const { team } = parseForm(NewTeam, c);
      await createTeam(c.env, user, team);
      return done(c, workspacePath(team), `You are the owner of ${team}.`);
    },
    showAccount,
  ),
);

accountPages.route("/delete", deletionPages);

/** Any of the user's clients, in whichever workspace. One that has gone already is no fault. */
export const disconnect = change("read", async ({ c, user }) => {
  const grant = (await listLiveGrants(c.env, user.id)).find(({ id }) => id === field(c, "id"));
  if (!grant) return redirectTo(c, "/account");
  await revokeGrant(c.env, grant, { actor: user.email });
  return done(c, "/account", `${oneLine(grant.client)} is disconnected.`);
});
