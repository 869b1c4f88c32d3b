import * as z from "zod";
import { type AuditEntry, CLIENT, GATEWAY, OPERATOR } from "../../../../core/accounts/audit.ts";
import { pathTo } from "../../../http/paths.ts";
import { type NamedEntry, readAuditTrail } from "../../../services/accounts/audit.ts";
import { parseQuery } from "../../pages/session.ts";
import { Card, Empty, Pager, Row, Time } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Member } from "../member.tsx";
import { formatScopes, PAGE_ROWS, renderTab, tabPath } from "./frame.tsx";

const Query = z.object({ before: z.coerce.number().int().positive().optional() });

const ACTORS = new Map([
  [OPERATOR, "The operator"],
  [GATEWAY, "The gateway"],
  [CLIENT, "A client"],
]);

/** What follows the actor. `it` is the subject, by name where it still has one. */
const PHRASES: Record<AuditEntry["action"], (it: string, detail: string) => string> = {
  team_created: (it) => `made the team ${it}`,
  member_added: (it) => `added ${it}`,
  member_invited: (it, role) => `invited ${it} as ${role}`,
  invitation_cancelled: (it) => `withdrew the invitation to ${it}`,
  invitation_accepted: (_, role) => `joined as ${role}`,
  role_changed: (it, roles) => `changed ${it} from ${roles}`,
  member_removed: (it) => `removed ${it}`,
  member_left: () => "left the team",
  key_created: (it, detail) => `made the key ${describeCredential(it, detail)}`,
  key_revoked: (it) => `revoked the key ${it}`,
  client_connected: (it, detail) => `connected ${describeCredential(it, detail)}`,
  client_revoked: (it, why) => `disconnected ${it}${why && `, because ${why}`}`,
  password_reset: (it) => `made a link for ${it} to set a password`,
  password_set: () => "set a password",
  provider_linked: (it) => `linked a sign-in at ${it}`,
  project_linked: (it, other) => `made ${it} use the memory of ${other}`,
  project_unlinked: (it) => `made ${it} use its own memory again`,
  project_deleted: (it) => `deleted the project ${it}`,
  account_deleted: (it) => `deleted the account of ${it}`,
  backup_exported: (_, flaw) => `exported a backup${flaw && `, which ${flaw}`}`,
  backup_restored: (it) => `restored a backup of ${it}`,
  limit_changed: (_, limits) => `changed the limits: ${limits}`,
  fix_retracted: (it) => `retracted a fix in ${it}`,
  fix_restored: (it) => `restored a fix in ${it}`,
  error_forgotten: (it) => `forgot an error in ${it}`,
};
const KNOWN = new Map(Object.entries(PHRASES));

export async function showAuditTrail(member: Member): Promise<Response> {
  const { before } = parseQuery(Query, member.c);
  const { entries, more } = await readAuditTrail(member, before, PAGE_ROWS);
  const next = more ? pathTo(member, "/settings/audit", { before: entries.at(-1)?.seq }) : undefined;
  const content = (
    <>
      <Card title="Audit trail" aside={<small>Newest first</small>}>
        {entries.length === 0 && (
          <Empty title="Nothing here">Changes to members, keys, clients and projects are recorded.</Empty>
        )}
        <ul class="rows">
          {entries.map((entry) => (
            <Row
              end={
                <small>
                  <Time at={entry.at} />
                </small>
              }
            >
              <b>{ACTORS.get(entry.actor) ?? oneLine(entry.actor)}</b> {describeEntry(entry)}
            </Row>
          ))}
        </ul>
      </Card>
      <Pager first={before ? tabPath(member, "Audit trail") : undefined} next={next} />
    </>
  );
  return renderTab(member, "Audit trail", content);
}

function describeEntry({ action, subject, detail, subject_name, detail_name }: NamedEntry): string {
  const [it = "", more = ""] = [subject_name ?? subject, detail_name ?? detail ?? ""].map((text) => oneLine(text, 300));
  // A newer gateway may have written it.
  return KNOWN.get(action)?.(it, more) ?? `${oneLine(action).replaceAll("_", " ")} ${it}`;
}

/** The detail is `name: scopes`, or for a key with no name only the scopes. It is deleted with its user's account. */
function describeCredential(it: string, detail: string): string {
  const scopes = detail.split(": ").at(-1);
  return scopes ? `${it} (${formatScopes(scopes.split(" "))})` : it;
}
