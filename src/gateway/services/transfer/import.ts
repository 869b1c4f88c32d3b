import * as z from "zod";
import { Failure, unwrap } from "../../../core/failure.ts";
import { isProjectId } from "../../../core/ids.ts";
import { recogniseSessionError } from "../../../core/journal/events.ts";
import type { ProjectRef, Repository } from "../../../core/projects/project.ts";
import type { StoredLine } from "../../../core/transfer/backup.ts";
import { splitIntoBatches } from "../../../core/transfer/batches.ts";
import { type Document, identifyDocument, type Outline, parseRows } from "../../../core/transfer/document.ts";
import {
  countRow,
  type Invalid,
  isInvalid,
  type JournalLine,
  newTally,
  type Outcome,
  type Tally,
} from "../../../core/transfer/rows.ts";
import { findSessionProjects } from "../../../db/journal/import.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { chooseProject, createActor, type ProjectHints, useProject } from "../choose-project.ts";
import { requireOneProject } from "../projects/projects.ts";

/** More than debug-recorder-mcp takes in one call. */
const MAX_DOCUMENT_ROWS = 20_000;

export async function requireProject(caller: Caller, nameOrId: string): Promise<ProjectRef> {
  return requireOneProject(await tenantFor(caller).gate((gate) => gate.findProjects(nameOrId)));
}

/** The project that `dejabug import` writes to: the named one, or else the repository's. It is created if it is new. */
export async function ensureDestination(caller: Caller, name?: string, repository?: Repository): Promise<ProjectRef> {
  const [tenant, workspaceId] = [tenantFor(caller), caller.workspace.id];
  if (name === undefined) {
    if (!repository) throw new Failure("invalid_argument", "Name the project to import into, with --project.");
    return tenant.gate((gate) => gate.ensureRepositoryProject(workspaceId, repository));
  }
  const matches = await tenant.gate((gate) => gate.findProjects(name));
  if (matches.length > 0 || isProjectId(name)) return requireOneProject(matches);
  return tenant.gate((gate) => gate.ensureNamedProject(workspaceId, name));
}

/** Imports a whole export or pack. `errors` has the position and cause of each invalid row. */
export async function importDocument(
  caller: Caller,
  outline: Outline,
  hints: ProjectHints,
  skipExisting: boolean,
): Promise<{ document: Document; tally: Tally; errors: string[]; project: string; note: string | undefined }> {
  const document = identifyDocument(outline, caller.receivedAt);
  const lists = document.lists.map((list) => ({ list, values: z.array(z.unknown()).parse(outline[list]) }));
  if (lists.reduce((sum, { values }) => sum + values.length, 0) > MAX_DOCUMENT_ROWS)
    throw new Failure(
      "too_large",
      `One call imports up to ${MAX_DOCUMENT_ROWS} rows. For more, run \`dejabug import FILE\`.`,
    );
  const choice = await chooseProject(caller, hints);
  const project = await useProject(caller, choice);

  const items = lists.flatMap(({ list, values }) =>
    values.flatMap((value, index) => parseRows(document, project.id, { list, index, value })),
  );
  const outcomes = await importLines(
    caller,
    project.id,
    items.map(({ row }) => row),
    skipExisting,
  );
  const tally = newTally();
  const errors = items.flatMap((item, index) => countRow(tally, item, outcomes[index] ?? "skipped") ?? []);
  return { document, tally, errors, project: project.name, note: choice.note };
}

/** Imports another product's rows into a project, in the caller's name, and returns their outcomes. Safe to repeat. */
export async function importLines(
  caller: Caller,
  projectId: string,
  rows: (JournalLine | Invalid)[],
  skipExisting: boolean,
): Promise<Outcome[]> {
  const author = caller.user.email;
  const lines = rows.flatMap((row): StoredLine | [] => {
    if (isInvalid(row)) return [];
    if (row.kind !== "session") return row.kind === "preset" ? row : { ...row, author };
    const signature = recogniseSessionError(row)?.errors[0].signature ?? null;
    return { ...row, author, project_id: projectId, signature };
  });
  const outcomes = new Map<StoredLine, Outcome | undefined>();
  for (const batch of splitIntoBatches(lines)) {
    // A session may exist in another project already. Its new fixes then belong in that project's memory.
    const projects = await findSessionProjects(journalFor(caller), batch.map(getSessionId));
    for (const [owner, own] of Map.groupBy(batch, (line) => projects.get(getSessionId(line)) ?? projectId)) {
      const actor = createActor(caller, owner);
      const stored = unwrap(
        await tenantFor(caller).memory(owner, (memory) => memory.importLines(actor, own, skipExisting)),
      );
      for (const [index, line] of own.entries()) outcomes.set(line, stored[index]);
    }
  }
  const inOrder = lines.map((line) => outcomes.get(line)).values();
  return rows.map((row) => (isInvalid(row) ? row : (inOrder.next().value ?? "skipped")));
}

/** Empty for a preset. */
function getSessionId(line: StoredLine): string {
  if (line.kind === "preset") return "";
  return line.kind === "session" ? line.id : line.session_id;
}
