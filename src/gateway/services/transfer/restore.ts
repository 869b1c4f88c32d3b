import type * as z from "zod";
import { isCurrent } from "../../../core/errors/signature/sign.ts";
import type { MemoryEvent } from "../../../core/memory/events.ts";
import type { Person } from "../../../core/principal.ts";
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
import { storeLines } from "../../../db/journal/import.ts";
import { listMembers } from "../accounts/teams.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { requireAdministrator } from "./backup.ts";

const NO_PROJECT = { invalid: "no earlier line gives its project" };
const NO_LOG = { invalid: "it is about a debug_error answer that is missing, or was left out" };

interface Batch {
  header: z.infer<typeof AnyHeader>;
  /** The projects from earlier batches that these rows belong to. */
  projects: ProjectLine[];
  rows: unknown[];
}

/** Restores one batch of a backup, and returns each row's outcome. It is safe to repeat. */
export async function restoreBatch(caller: Caller, batch: Batch): Promise<{ outcomes: Outcome[]; is_own: boolean }> {
  const { env, workspace, user } = caller;
  requireAdministrator(caller, "Restoring a backup", "It keeps other people's names and evidence.");
  const source = parseHeader(batch.header).workspace;
  const rows = batch.rows.map((row) => readRow(BackupLine, row));
  // Whatever a workspace lacks of its own backup was deleted on purpose, and stays deleted.
  if (source.id === workspace.id) return { outcomes: rows.map(defaultOutcome), is_own: true };

  const members = await listMembers(caller);
  if (rows.length + batch.projects.length > 0) {
    // A backup starts with its projects, unless somebody has cut them out.
    const record = rows.some((row) => "aliases" in row) ? recordAudit : recordAuditUnlessRecent;
    await record(env, { workspaceId: workspace.id, actor: user.email, subject: source.id, action: "backup_restored" });
  }
  return { outcomes: await restoreRows(caller, batch.projects, rows, members), is_own: false };
}

function defaultOutcome(row: BackupLine | Invalid): Outcome {
  return isInvalid(row) ? row : "skipped";
}

/** Sessions add no events here: the backup has their events, without those that were forgotten. */
async function restoreRows(
  caller: Caller,
  projects: ProjectLine[],
  rows: (BackupLine | Invalid)[],
  members: Person[],
): Promise<Outcome[]> {
  const outcomes = rows.map(defaultOutcome);
  const [tenant, workspaceId] = [tenantFor(caller), caller.workspace.id];

  const adopted = new Map<string, string>();
  const adopt = async ({ id, name, aliases, linked_to }: ProjectLine): Promise<string> => {
    const foreign = { id, name: printable(name), aliases, linkedTo: linked_to };
    const here = await tenant.gate((gate) => gate.adoptProject(workspaceId, foreign));
    adopted.set(id, here.id);
    return here.id;
  };
  for (const project of projects) await adopt(project);

  let existing: Set<string> | undefined;
  const events = new Map<string, Map<number, MemoryEvent>>();
  const lines = new Map<number, StoredLine>();
  for (const [index, row] of rows.entries()) {
    if (isInvalid(row)) continue;
    if (row.kind === "project") {
      existing ??= new Set((await tenant.gate((gate) => gate.listProjects())).map(({ id }) => id));
      if (!existing.has(await adopt(row))) outcomes[index] = "imported";
    } else if ("project_id" in row) {
      const projectId = adopted.get(row.project_id);
      if (!projectId) outcomes[index] = NO_PROJECT;
      else if (row.kind === "session") lines.set(index, { ...row, project_id: projectId });
      else if (!isTombstone(row.event) && row.event.origin?.source !== formatSource({ workspaceId, projectId })) {
        const event = moveEvent(row.event, workspaceId, projectId, members);
        events.set(projectId, (events.get(projectId) ?? new Map()).set(index, event));
      }
    } else lines.set(index, row);
  }

  const setOutcomes = (indexes: Iterable<number>, results: Outcome[]): void => {
    for (const [at, index] of [...indexes].entries()) outcomes[index] = results[at] ?? "skipped";
  };
  for (const [projectId, own] of events) {
    const applied = await tenant.memory(projectId, (memory) => memory.restore([...own.values()]));
    setOutcomes(own.keys(), applied.map(toOutcome));
  }
  setOutcomes(
    lines.keys(),
    await storeLines(journalFor(caller), await withCurrentSignatures(caller, [...lines.values()]), true),
  );
  return outcomes;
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

function toOutcome(isNew: boolean | undefined): Outcome {
  if (isNew === undefined) return NO_LOG;
  return isNew ? "imported" : "skipped";
}
