import type * as z from "zod";
import { isManager } from "../../../core/accounts/roster.ts";
import { isCurrent } from "../../../core/errors/signature/sign.ts";
import { Failure } from "../../../core/failure.ts";
import type { MemoryEvent } from "../../../core/memory/events.ts";
import { printable } from "../../../core/text/printable.ts";
import {
  type AnyHeader,
  BackupLine,
  formatSource,
  isTombstone,
  moveEvent,
  type ProjectLine,
  parseHeader,
  type StoredLine,
} from "../../../core/transfer/backup.ts";
import { type Invalid, isInvalid, type Outcome, readRow } from "../../../core/transfer/rows.ts";
import { recordAudit, recordAuditUnlessRecent } from "../../../db/audit.ts";
import { NO_SESSION, storeLines } from "../../../db/journal/import.ts";
import { listMembers } from "../accounts/teams.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { requireProject } from "../projects/projects.ts";
import { requireAdministrator } from "./backup.ts";

const NO_PROJECT = { invalid: "no earlier line gives its project" };

type Row = BackupLine | Invalid;

interface Batch {
  header: z.infer<typeof AnyHeader>;
  /** The projects from earlier batches that these rows belong to. */
  projects: ProjectLine[];
  rows: unknown[];
  /** A project here that takes all the rows, as the caller's contribution. */
  into?: string | undefined;
}

interface Plan {
  /** The backup was made of this workspace. What its living projects lack was deleted on purpose, and stays deleted. */
  isOwn: boolean;
  /** Every row goes under the caller's name, and leaves other people's fixes alone. */
  isContribution: boolean;
}

interface Restored {
  outcomes: Outcome[];
  is_own: boolean;
  is_contribution: boolean;
}

/** For each project of the backup, the one here that takes its rows, or none if they are to be skipped. */
type Destinations = Map<string, { id: string; isNew: boolean } | undefined>;

/** Restores one batch of a backup, and returns each row's outcome. It is safe to repeat. */
export async function restoreBatch(caller: Caller, batch: Batch): Promise<Restored> {
  const { env, workspace, user, role } = caller;
  const source = parseHeader(batch.header).workspace;
  const plan = { isOwn: source.id === workspace.id, isContribution: batch.into !== undefined || !isManager(role) };
  if (plan.isOwn) requireAdministrator(caller, "Restoring a workspace's own backup", "It undoes a project's deletion.");
  const rows = batch.rows.map((row) => readRow(BackupLine, row));
  const projects = rows.flatMap((row) => (!isInvalid(row) && row.kind === "project" ? row : []));

  if (rows.length + batch.projects.length > 0) {
    // A backup starts with its projects, unless somebody has cut them out.
    const record = projects.length > 0 ? recordAudit : recordAuditUnlessRecent;
    await record(env, { workspaceId: workspace.id, actor: user.email, subject: source.id, action: "backup_restored" });
  }
  if (rows.length > 0) await tenantFor(caller).reserveStorage(rows);
  const destinations = await findDestinations(caller, [...batch.projects, ...projects], plan, batch.into);
  const outcomes = await restoreRows(caller, rows, destinations, plan);
  return { outcomes, is_own: plan.isOwn, is_contribution: plan.isContribution };
}

/** A deleted project comes back under another id, so late writes to the old one are still refused. */
async function findDestinations(
  caller: Caller,
  lines: ProjectLine[],
  plan: Plan,
  into?: string,
): Promise<Destinations> {
  if (into !== undefined) {
    const { id } = await requireProject(caller, into);
    return new Map(lines.map((line) => [line.id, { id, isNew: false }]));
  }
  const { projects, deleting } = await tenantFor(caller).gate((gate) => gate.listProjectDetails());
  // The rest of the deletion would take the restored sessions, which keep their ids.
  const unfinished = deleting.find(({ id }) => lines.some((line) => line.id === id));
  if (unfinished) {
    const remedy = `Finish that with \`dejabug project delete ${unfinished.id}\`, then import again.`;
    throw new Failure("refused", `A project of this backup is only partly deleted. ${remedy}`);
  }

  const existing = new Set(projects.map(({ id }) => id));
  const destinations: Destinations = new Map();
  for (const { id, name, aliases, linked_to } of lines) {
    const foreign = { id, name: printable(name), aliases, linkedTo: linked_to };
    const here =
      plan.isOwn && existing.has(id)
        ? undefined
        : await tenantFor(caller).gate((gate) => gate.adoptProject(caller.workspace.id, foreign));
    destinations.set(id, here && { id: here.id, isNew: !existing.has(here.id) });
  }
  return destinations;
}

/** Sessions add no events here: the backup has their events, without those that were forgotten. */
async function restoreRows(caller: Caller, rows: Row[], destinations: Destinations, plan: Plan): Promise<Outcome[]> {
  const { isOwn, isContribution } = plan;
  const { user, workspace } = caller;
  const members = await listMembers(caller);
  const authorship = isContribution ? { author: user.email } : {};
  const placeEvent = (event: MemoryEvent, projectId: string): MemoryEvent | undefined => {
    const source = event.origin?.source ?? "";
    if (isTombstone(event) || source === formatSource({ workspaceId: workspace.id, projectId })) return undefined;
    if (!isContribution) return moveEvent(event, workspace.id, projectId, members);
    // What first happened in this workspace is not the caller's to contribute.
    if (source.startsWith(`${workspace.id}/`)) return undefined;
    return moveEvent({ ...event, by: { id: user.id, email: user.email } }, workspace.id, projectId, []);
  };

  const outcomes = rows.map((row): Outcome => (isInvalid(row) ? row : "skipped"));
  const events = new Map<string, Map<number, MemoryEvent>>();
  const lines = new Map<number, StoredLine>();
  for (const [index, row] of rows.entries()) {
    if (isInvalid(row)) continue;
    if (row.kind === "project") {
      if (destinations.get(row.id)?.isNew) outcomes[index] = "imported";
    } else if (row.kind === "preset") {
      if (!isOwn) lines.set(index, row);
    } else if ("project_id" in row) {
      const projectId = destinations.get(row.project_id)?.id;
      if (!destinations.has(row.project_id)) outcomes[index] = NO_PROJECT;
      if (!projectId) continue;
      if (row.kind === "session") lines.set(index, { ...row, ...authorship, project_id: projectId });
      const event = row.kind === "event" && placeEvent(row.event, projectId);
      if (event) events.set(projectId, (events.get(projectId) ?? new Map()).set(index, event));
    } else lines.set(index, { ...row, ...authorship });
  }

  const setOutcomes = (indexes: Iterable<number>, results: Outcome[]): void => {
    for (const [at, index] of [...indexes].entries()) outcomes[index] = results[at] ?? "skipped";
  };
  for (const [projectId, own] of events) {
    const sent = [...own.values()];
    setOutcomes(
      own.keys(),
      await tenantFor(caller).memory(projectId, (memory) => memory.restore(sent, isContribution)),
    );
  }
  const current = await withCurrentSignatures(caller, [...lines.values()]);
  setOutcomes(lines.keys(), await storeLines(journalFor(caller), current, true));
  // The fixes and commands of a session that stays deleted are no fault of the file.
  return outcomes.map((outcome) => (isOwn && outcome === NO_SESSION ? "skipped" : outcome));
}

/** Memory gave an earlier release's events new signatures as they came in. Each session gets that of its events. */
async function withCurrentSignatures(caller: Caller, lines: StoredLine[]): Promise<StoredLine[]> {
  const old = lines.flatMap((line) =>
    line.kind === "session" && line.signature && !isCurrent(line.signature)
      ? { projectId: line.project_id, sessionId: line.id, signature: line.signature }
      : [],
  );
  const current = new Map<string, string | undefined>();
  for (const [projectId, own] of Map.groupBy(old, (session) => session.projectId)) {
    const signatures = await tenantFor(caller).memory(projectId, (memory) => memory.currentSignatures(own));
    for (const [index, { sessionId }] of own.entries()) current.set(sessionId, signatures[index]);
  }
  return lines.map((line) =>
    line.kind === "session" ? { ...line, signature: current.get(line.id) ?? line.signature } : line,
  );
}
