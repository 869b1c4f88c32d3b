import { Hono } from "hono";
import { Failure } from "../../../../core/failure.ts";
import { findUser, placesOf } from "../../../../db/accounts.ts";
import { backupStream } from "../../../services/transfer/backup-stream.ts";
import type { Mover } from "../../../services/transfer/caller.ts";
import { Form, Submit } from "../../pages/layout.tsx";
import type { PageEnv } from "../../pages/visit.ts";
import { change } from "../change.ts";
import { asMember, type Member } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { Verbatim } from "../parts/text.tsx";
import { renderTab } from "./frame.tsx";

export const exportPages = new Hono<PageEnv>();

exportPages.get(
  "/",
  asMember("manage", (member) =>
    renderTab(
      member,
      "Export",
      <div class="columns">
        <Card title="Backup">
          <p>
            One file with this workspace's projects, errors, fixes and sessions. It holds the whole text of every error,
            so keep it private. It holds no members, keys or audit trail.
          </p>
          <Form c={member.c}>
            <Submit>Download a backup</Submit>
          </Form>
          <p class="quiet">Each download goes in the audit trail.</p>
        </Card>
        <Card title="From a terminal">
          <p>To restore it, into another workspace or gateway:</p>
          <Verbatim text="dejabug import backup.jsonl" />
          <p>For a very large workspace, since it retries what fails:</p>
          <Verbatim text="dejabug export backup.jsonl" />
        </Card>
      </div>,
    ),
  ),
);

exportPages.post(
  "/",
  change("manage", async (member) => {
    const file = `dejabug-${member.place.name}-${new Date().toISOString().slice(0, 10)}.jsonl`;
    return member.c.body(await backupStream(() => moverNow(member), member.c.var.requestId), 200, {
      "Content-Type": "application/jsonl; charset=utf-8",
      "Content-Disposition": `attachment; filename="${file}"`,
    });
  }),
);

/** A download can outlast its member's role, or their sign-in. */
async function moverNow({ c, user, place, tenant, journal }: Member): Promise<Mover> {
  const [current, places] = await Promise.all([findUser(c.env, user.email), placesOf(c.env, user.id)]);
  const role = places.find(({ id }) => id === place.id)?.role;
  if (!role || current?.epoch !== user.epoch) throw new Failure("forbidden", "You are no longer signed in here.");
  return {
    principal: { credentialId: "browser", user, workspace: place, role, scopes: ["memory:read"] },
    tenant,
    journal,
    receivedAt: Date.now(),
  };
}
