import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import { type ListedEntry, listAudit, readCredentialNames } from "../../../db/audit.ts";
import { type Caller, tenantFor } from "../caller.ts";

export type { ListedEntry };

type AuditPage = { entries: ListedEntry[]; more: boolean };

/** One page of the workspace's audit trail, newest first. */
export async function readAuditTrail(caller: Caller, before: number | undefined, limit: number): Promise<AuditPage> {
  const { env, workspace, role } = caller;
  if (!isManager(role)) throw new Failure("forbidden", "Only an owner or admin can read a team's audit trail.");
  const found = await listAudit(env, workspace.id, { before, limit: limit + 1 });
  return { entries: found.slice(0, limit), more: found.length > limit };
}

/** By id, the names of the workspace's projects and of the keys and clients that these entries are about. */
export async function readSubjectNames(caller: Caller, entries: ListedEntry[]): Promise<Map<string, string | null>> {
  const subjects = entries.map(({ subject }) => subject);
  const lists = await Promise.all([
    readCredentialNames(caller.env, caller.workspace.id, subjects),
    tenantFor(caller).gate((gate) => gate.listProjects()),
  ]);
  return new Map(lists.flat().map(({ id, name }) => [id, name]));
}
