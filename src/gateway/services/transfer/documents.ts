import { base64url } from "jose";
import * as z from "zod";
import { Failure, unwrap } from "../../../core/failure.ts";
import { isProjectId } from "../../../core/ids.ts";
import { recogniseSessionError } from "../../../core/journal/events.ts";
import { parseJson, type Schema } from "../../../core/json.ts";
import type { ProjectRef, Repository } from "../../../core/projects/project.ts";
import type { StoredLine } from "../../../core/transfer/backup.ts";
import { splitIntoBatches } from "../../../core/transfer/batches.ts";
import { type Document, identifyDocument, type Outline, parseRows } from "../../../core/transfer/document.ts";
import { recorderHead, toRecorder } from "../../../core/transfer/recorder.ts";
import {
  countRow,
  type Invalid,
  isInvalid,
  type JournalLine,
  newTally,
  type Outcome,
  type Tally,
} from "../../../core/transfer/rows.ts";
import { packHead, toEntries } from "../../../core/transfer/toolkit.ts";
import { ExportPosition, readJournalPage } from "../../../db/journal/export.ts";
import { findSessionProjects } from "../../../db/journal/import.ts";
import { readStats } from "../../../db/journal/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { chooseProject, createActor, type ProjectHints, useProject } from "../choose-project.ts";
import { requireOneProject } from "../projects/projects.ts";

/** More than debug-recorder-mcp takes in one call. */
export const MAX_DOCUMENT_ROWS = 20_000;

/** `head` and `lists` together are a document that can be imported alone. */
interface DocumentPage {
  head: Record<string, string | number>;
  lists: Record<string, object[]>;
  /** The first session was on the page before, too. */
  repeats_session: boolean;
  next_cursor: string | undefined;
}

/** One page of the journal, or of one project's part of it, in another product's format. */
export async function exportDocument(
  caller: Caller,
  format: "recorder" | "toolkit",
  projectId: string | undefined,
  cursor: string | undefined,
): Promise<DocumentPage> {
  const isPack = format === "toolkit";
  const after = decodeCursor(ExportPosition, cursor);
  const page = await readJournalPage(journalFor(caller), { projectId, with: isPack ? "lastWorked" : "all" }, after);
  const next_cursor = encodeCursor(page.next);
  if (isPack) {
    const fresh = page.sessions.filter(({ id }) => id !== page.repeated);
    const entries = toEntries(fresh, page.fixes);
    return { head: packHead(caller.receivedAt), lists: { entries }, repeats_session: false, next_cursor };
  }
  const repeats_session = page.repeated !== undefined && page.sessions[0]?.id === page.repeated;
  return { head: recorderHead(caller.receivedAt), lists: toRecorder(page), repeats_session, next_cursor };
}

/** One page of sessions in a few fields each, with the journal's counts. It cannot be imported. */
export async function exportSummary(caller: Caller, projectId?: string, cursor?: string): Promise<object> {
  const journal = journalFor(caller);
  const [page, stats] = await Promise.all([
    readJournalPage(journal, { projectId, with: "nothing" }, decodeCursor(ExportPosition, cursor)),
    readStats(journal, projectId),
  ]);
  const sessions = page.sessions.map(({ id, title, status, language, error_type, created_at }) => {
    return { id, title, status, language, error_type, created_at: new Date(created_at).toISOString() };
  });
  const more = page.next && { next_cursor: encodeCursor(page.next) };
  return { ...recorderHead(caller.receivedAt), format: "summary", stats, sessions, ...more };
}

/** A cursor is only a position in the caller's own workspace, so it need not be signed. */
export function encodeCursor(position: object | undefined): string | undefined {
  return position && base64url.encode(JSON.stringify(position));
}

export function decodeCursor<Position>(schema: Schema<Position>, cursor: string | undefined): Position | undefined {
  if (cursor === undefined) return undefined;
  const isEncoded = /^[\w-]{2,4096}$/.test(cursor) && cursor.length % 4 !== 1;
  const position = isEncoded ? parseJson(schema, new TextDecoder().decode(base64url.decode(cursor))) : undefined;
  if (position) return position;
  throw new Failure("invalid_argument", "cursor is not a next_cursor of this export. Leave it out to start again.");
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
  const rowCount = lists.reduce((sum, { values }) => sum + values.length, 0);
  const tooMany = `One call imports up to ${MAX_DOCUMENT_ROWS} rows. For more, run \`dejabug import FILE\`.`;
  if (rowCount > MAX_DOCUMENT_ROWS) throw new Failure("too_large", tooMany);
  const choice = await chooseProject(caller, hints);
  const project = await useProject(caller, choice);

  const items = lists.flatMap(({ list, values }) =>
    values.flatMap((value, index) => parseRows(document, project.id, { list, index, value })),
  );
  const rows = items.map(({ row }) => row);
  const outcomes = await importLines(caller, project.id, rows, skipExisting);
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
  const [tenant, author] = [tenantFor(caller), caller.user.email];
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
      const stored = unwrap(await tenant.write(owner, own, (memory) => memory.importLines(actor, own, skipExisting)));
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
