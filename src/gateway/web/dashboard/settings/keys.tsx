import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { CredentialId } from "../../../../core/accounts/names.ts";
import { manages } from "../../../../core/accounts/roster.ts";
import { Failure } from "../../../../core/failure.ts";
import {
  createKey,
  isLiveKey,
  type ListedKey,
  listWorkspaceKeys,
  revokeKeyById,
} from "../../../services/accounts/credentials.ts";
import { readTeam } from "../../../services/accounts/teams.ts";
import { Problem } from "../../pages/layout.tsx";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, handleChange, type Member, may } from "../member.tsx";
import { Card, Empty, Row } from "../parts/blocks.tsx";
import { Action, parseForm } from "../parts/forms.tsx";
import { oneLine, Time } from "../parts/text.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { formatScopes, paginate, renderTab, ShownOnce, tabPath } from "./frame.tsx";
import { NewKey, parseNewKey } from "./new-key.tsx";

const ById = z.object({ id: CredentialId });
const ADVICE = "Send it as a Bearer token, or set DEJABUG_API_KEY. Whoever has it acts as you.";

export const keysPages = new Hono<PageEnv>();

keysPages.get("/", asMember("read", showKeys));

keysPages.post(
  "/",
  handleChange(
    "read",
    async (member) => {
      const details = parseNewKey(member);
      const { api_key } = await createKey(member, details, { signedIn: member.user });
      return showKeys(
        member,
        undefined,
        <ShownOnce title={`The key ${details.name}`} secret={api_key} advice={ADVICE} />,
      );
    },
    showKeys,
  ),
);

keysPages.post(
  "/revoke",
  handleChange("read", async (member) => {
    const { c, workspace } = member;
    const isRevoked = await revokeKeyById(member, parseForm(ById, c).id, workspace.id);
    if (!isRevoked) throw new Failure("not_found", "You have no such key here.");
    return redirectWithNotice(c, tabPath(member, "Keys"), "The key is revoked. It stops within 5 seconds.");
  }),
);

function keyName({ name }: ListedKey): string {
  return oneLine(name ?? "") || "Unnamed key";
}

async function showKeys(member: Member, problem?: string, newKey?: Child): Promise<Response> {
  const { user, workspace } = member;
  const seesTeam = workspace.kind === "team" && may(member, "manage");
  const [all, team] = await Promise.all([
    listWorkspaceKeys(member),
    seesTeam ? readTeam(member, workspace.name) : undefined,
  ]);
  const managed = team?.roster.members.filter(({ role }) => manages(member.role, role)) ?? [];
  const revocable = new Set([user, ...managed].map(({ email }) => email));
  const { shown: keys, pager } = paginate(member, "Keys", all.filter(isLiveKey).reverse());
  return renderTab(
    member,
    "Keys",
    <>
      {newKey}
      <Problem text={problem} />
      <div class="columns">
        <div class="stack">
          <Card title={seesTeam ? "The team's keys" : "Your keys"}>
            {keys.length === 0 && <Empty title="No keys">A key is for CI, or for a client that cannot sign in.</Empty>}
            <ul class="rows">
              {keys.map((each) => (
                <Key member={member} of={each} showsOwner={seesTeam} canRevoke={revocable.has(each.email)} />
              ))}
            </ul>
          </Card>
          {pager}
        </div>
        <NewKey member={member} wasRefused={problem !== undefined} />
      </div>
    </>,
  );
}

const Key: FC<{ member: Member; of: ListedKey; showsOwner: boolean; canRevoke: boolean }> = ({
  member,
  of,
  showsOwner,
  canRevoke,
}) => (
  <Row
    details={[
      showsOwner && oneLine(of.email),
      formatScopes(of.scopes),
      <>
        made <Time at={of.created_at} />
      </>,
      of.expires_at ? (
        <>
          expires <Time at={of.expires_at} />
        </>
      ) : (
        "never expires"
      ),
    ]}
    end={
      canRevoke && (
        <Action
          c={member.c}
          action={tabPath(member, "Keys", "/revoke")}
          send={{ id: of.id }}
          label={`Revoke ${keyName(of)}`}
          look="danger"
        >
          Revoke
        </Action>
      )
    }
  >
    {keyName(of)} <code class="quiet">{of.id}</code>
  </Row>
);
