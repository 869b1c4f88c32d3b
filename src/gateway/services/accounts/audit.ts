import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import { labelProjects } from "../../../core/projects/labels.ts";
import { type ListedEntry, listAudit, readStoredNames } from "../../../db/audit.ts";
import { type Caller, tenantFor } from "../caller.ts";

/** Where the subject or the detail is the id of a key, a client or a project, its name, if that is still known. */
export type NamedEntry = ListedEntry & { subject_name: string | null; detail_name: string | null };

type AuditPage = { entries: NamedEntry[]; more: boolean };

/** One page of the workspace's audit trail, newest first. */
export async function readAuditTrail(caller: Caller, before: number | undefined, limit: number): Promise<AuditPage> {
  const { env, workspace, role } = caller;
  if (!isManager(role)) throw new Failure("forbidden", "Only an owner or admin can read a team's audit trail.");
  const found = await listAudit(env, workspace.id, { before, limit: limit + 1 });
  const names = await readNames(caller, found);
  const entries = found.slice(0, limit).map((entry) => ({
    ...entry,
    subject_name: names.get(entry.subject) ?? null,
    detail_name: names.get(entry.detail) ?? null,
  }));
  return { entries, more: found.length > limit };
}

async function readNames(caller: Caller, entries: ListedEntry[]): Promise<Map<string | null, string>> {
  const { env, workspace } = caller;
  const ids = entries.flatMap(({ subject, detail }) => (detail ? [subject, detail] : subject));
  const [stored, { projects, deleting }] = await Promise.all([
    readStoredNames(env, workspace.id, ids),
    tenantFor(caller).gate((gate) => gate.listProjectDetails()),
  ]);
  const known = [workspace, ...deleting, ...stored, ...labelProjects(projects)];
  return new Map(known.flatMap(({ id, name }) => (name ? [[id, name]] : [])));
}
