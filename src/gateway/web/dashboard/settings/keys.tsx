import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { CredentialId, Label } from "../../../../core/accounts/names.ts";
import { manages } from "../../../../core/accounts/roster.ts";
import { Failure } from "../../../../core/failure.ts";
import { DAY_MS } from "../../../../core/limits.ts";
import type { Scope } from "../../../../core/principal.ts";
import {
  createKey,
  isLiveKey,
  type ListedKey,
  listWorkspaceKeys,
  revokeKeyById,
} from "../../../services/accounts/credentials.ts";
import { readTeam } from "../../../services/accounts/teams.ts";
import { SCOPE_DESCRIPTIONS } from "../../pages/consent.tsx";
import { Field, Form, Problem, Submit } from "../../pages/layout.tsx";
import { parseForm, readField } from "../../pages/session.ts";
import { Action, Card, Empty, LabelledTime, Row, Select } from "../components.tsx";
import { oneLine } from "../format.ts";
import { type Member, may } from "../member.tsx";
import { redirectWithNotice } from "../shell.tsx";
import { formatScopes, paginate, renderTab, ShownOnce, tabPath } from "./frame.tsx";

const EXPIRIES = ["7", "30", "90", "365", "never"] as const;
const DEFAULT_EXPIRY = "90";

const KeyForm = z.object({
  name: Label.refine((name) => name !== "", "expected some visible text"),
  expires: z.enum(EXPIRIES).default(DEFAULT_EXPIRY),
});

const ById = z.object({ id: CredentialId });
const ADVICE = "Send it as a Bearer token, or set DEJABUG_API_KEY. Whoever has it acts as you.";

export async function addKey(member: Member): Promise<Response> {
  const details = parseNewKey(member);
  const { api_key } = await createKey(member, details, { signedIn: member.user });
  return showKeys(member, undefined, <ShownOnce title={`The key ${details.name}`} secret={api_key} advice={ADVICE} />);
}

function parseNewKey(member: Member): { name: string; scopes: Scope[]; expiresAt: Date | undefined } {
  const { name, expires } = parseForm(KeyForm, member.c);
  const ticked = member.c.var.form.getAll("scopes");
  const scopes = member.scopes.filter((scope) => ticked.includes(scope));
  if (scopes.length === 0) throw new Failure("invalid_argument", "Tick at least one thing that the key may do.");
  return { name, scopes, expiresAt: expires === "never" ? undefined : new Date(Date.now() + Number(expires) * DAY_MS) };
}

export async function revokeKey(member: Member): Promise<Response> {
  const { c, workspace } = member;
  const isRevoked = await revokeKeyById(member, parseForm(ById, c).id, workspace.id);
  if (!isRevoked) throw new Failure("not_found", "You have no such key here.");
  return redirectWithNotice(c, tabPath(member, "Keys"), "The key is revoked. It stops within 5 seconds.");
}

export async function showKeys(member: Member, problem?: string, newKey?: Child): Promise<Response> {
  const { user, workspace } = member;
  const seesTeam = workspace.kind === "team" && may(member, "manage");
  const [all, team] = await Promise.all([
    listWorkspaceKeys(member),
    seesTeam ? readTeam(member, workspace.name) : undefined,
  ]);
  const managed = team?.roster.members.filter(({ role }) => manages(member.role, role)) ?? [];
  const revocable = new Set([user, ...managed].map(({ email }) => email));
  const { shown: keys, pager } = paginate(member, "Keys", all.filter(isLiveKey).reverse());
  const content = (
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
    </>
  );
  return renderTab(member, "Keys", content);
}

type KeyProps = { member: Member; of: ListedKey; showsOwner: boolean; canRevoke: boolean };

const Key: FC<KeyProps> = ({ member, of, showsOwner, canRevoke }) => {
  const name = oneLine(of.name ?? "") || "Unnamed key";
  const made = <LabelledTime label="made" at={of.created_at} />;
  const expires = of.expires_at ? <LabelledTime label="expires" at={of.expires_at} /> : "never expires";
  const action = tabPath(member, "Keys", "/revoke");
  const button = canRevoke && (
    <Action c={member.c} action={action} send={{ id: of.id }} label={`Revoke ${name}`} look="danger">
      Revoke
    </Action>
  );
  return (
    <Row details={[showsOwner && oneLine(of.email), formatScopes(of.scopes), made, expires]} end={button}>
      {name} <code class="quiet">{of.id}</code>
    </Row>
  );
};

const NewKey: FC<{ member: Member; wasRefused: boolean }> = ({ member, wasRefused }) => {
  const { c } = member;
  const isTicked = (scope: Scope): boolean => !wasRefused || c.var.form.getAll("scopes").includes(scope);
  return (
    <Card title="New key">
      <Form c={c} action={tabPath(member, "Keys")}>
        <Field label="Name" input={{ name: "name", value: wasRefused ? readField(c, "name") : "", maxlength: 200 }} />
        <fieldset class="choices">
          <legend>It may</legend>
          {member.scopes.map((scope) => (
            <label>
              <input type="checkbox" name="scopes" value={scope} checked={isTicked(scope)} />
              <span>
                {SCOPE_DESCRIPTIONS[scope][0]} <small>{SCOPE_DESCRIPTIONS[scope][1]}</small>
              </span>
            </label>
          ))}
        </fieldset>
        <Select
          label="Expires"
          name="expires"
          value={(wasRefused && readField(c, "expires")) || DEFAULT_EXPIRY}
          options={EXPIRIES.map((days) => [days, days === "never" ? "Never" : `In ${days} days`])}
        />
        <Submit>Create key</Submit>
      </Form>
    </Card>
  );
};
