import { isCurrent } from "../../../core/errors/signature/sign.ts";
import type { MemoryEvent } from "../../../core/memory/events.ts";
import type { Person } from "../../../core/principal.ts";
import { printable } from "../../../core/text/printable.ts";
import type { BackupLine, Header, ProjectLine, StoredLine } from "../../../core/transfer/backup.ts";
import { isTombstone, movedTo, sourceOf } from "../../../core/transfer/events.ts";
import { type Invalid, isInvalid, type Outcome } from "../../../core/transfer/rows.ts";
import type { Mover } from "./caller.ts";
import { storeLines } from "./store.ts";

const NO_PROJECT = { invalid: "no earlier line gives its project" };
const NO_LOG = { invalid: "it is about a debug_error answer that is missing, or was left out" };

interface Restoring {
  header: Header;
  /** Those of earlier batches that these rows belong to. */
  projects: ProjectLine[];
  rows: (BackupLine | Invalid)[];
}

/** Whatever is missing from the workspace that a backup was made of has been deleted on purpose. */
export function isOwnBackup({ principal }: Mover, { workspace }: Header): boolean {
  return workspace.id === principal.workspace.id;
}

/**
 * Restores one batch of a backup, and gives what became of each row. It is safe to repeat. Sessions teach nothing
 * here: the events hold what they taught, less what was forgotten.
 */
export async function restoreLines(mover: Mover, batch: Restoring, members: Person[]): Promise<Outcome[]> {
  const outcomes = batch.rows.map((row): Outcome => (isInvalid(row) ? row : "skipped"));
  if (isOwnBackup(mover, batch.header)) return outcomes;
  const { tenant, journal } = mover;
  const { workspaceId } = journal;

  const adopted = new Map<string, string>();
  const adopt = async ({ id, name, aliases, linked_to }: ProjectLine): Promise<string> => {
    const foreign = { id, name: printable(name), aliases, linkedTo: linked_to };
    const here = await tenant.gate((gate) => gate.adoptProject(workspaceId, foreign));
    adopted.set(id, here.id);
    return here.id;
  };
  for (const project of batch.projects) await adopt(project);

  let existing: Set<string> | undefined;
  const events = new Map<string, Map<number, MemoryEvent>>();
  const lines = new Map<number, StoredLine>();
  for (const [index, row] of batch.rows.entries()) {
    if (isInvalid(row)) continue;
    if (row.kind === "project") {
      existing ??= new Set((await tenant.gate((gate) => gate.listProjects())).map(({ id }) => id));
      if (!existing.has(await adopt(row))) outcomes[index] = "imported";
    } else if ("project_id" in row) {
      const projectId = adopted.get(row.project_id);
      if (!projectId) outcomes[index] = NO_PROJECT;
      else if (row.kind === "session") lines.set(index, { ...row, project_id: projectId });
      else if (!isTombstone(row.event) && row.event.origin?.source !== sourceOf({ workspaceId, projectId })) {
        const event = movedTo(row.event, workspaceId, projectId, members);
        events.set(projectId, (events.get(projectId) ?? new Map()).set(index, event));
      }
    } else lines.set(index, row);
  }

  const note = (indexes: Iterable<number>, results: Outcome[]): void => {
    for (const [at, index] of [...indexes].entries()) outcomes[index] = results[at] ?? "skipped";
  };
  for (const [projectId, own] of events) {
    const applied = await tenant.memory(projectId, (memory) => memory.restore([...own.values()]));
    note(own.keys(), applied.map(outcomeOf));
  }
  note(lines.keys(), await storeLines(journal, await withCurrentSignatures(mover, [...lines.values()]), true));
  return outcomes;
}

/** Memory has signed an earlier release's events again as they came in, and each session goes where its events went. */
async function withCurrentSignatures({ tenant }: Mover, lines: StoredLine[]): Promise<StoredLine[]> {
  const old = lines.flatMap((line) =>
    line.kind === "session" && line.signature && !isCurrent(line.signature)
      ? { projectId: line.project_id, sessionId: line.id, signature: line.signature }
      : [],
  );
  const current = new Map<string, string | undefined>();
  for (const projectId of new Set(old.map((session) => session.projectId))) {
    const own = old.filter((session) => session.projectId === projectId);
    const signatures = await tenant.memory(projectId, (memory) => memory.currentSignatures(own));
    for (const [index, { sessionId }] of own.entries()) current.set(sessionId, signatures[index]);
  }
  return lines.map((line) =>
    line.kind === "session" ? { ...line, signature: current.get(line.id) ?? line.signature } : line,
  );
}

function outcomeOf(isNew: boolean | undefined): Outcome {
  if (isNew === undefined) return NO_LOG;
  return isNew ? "imported" : "skipped";
}
