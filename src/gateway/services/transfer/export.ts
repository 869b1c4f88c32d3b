import { base64url } from "jose";
import { Failure } from "../../../core/failure.ts";
import { parseJson, type Schema } from "../../../core/json.ts";
import { recorderHead, toRecorder } from "../../../core/transfer/recorder.ts";
import { packHead, toEntries } from "../../../core/transfer/toolkit.ts";
import { ExportPosition, readJournalPage } from "../../../db/journal/export.ts";
import { readStats } from "../../../db/journal/sessions.ts";
import { type Caller, journalFor } from "../caller.ts";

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
  const page = await readJournalPage(
    journalFor(caller),
    { projectId, with: isPack ? "lastWorked" : "all" },
    decodeCursor(ExportPosition, cursor),
  );
  const next_cursor = encodeCursor(page.next);
  if (isPack) {
    const entries = toEntries(
      page.sessions.filter(({ id }) => id !== page.repeated),
      page.fixes,
    );
    return { head: packHead(caller.receivedAt), lists: { entries }, repeats_session: false, next_cursor };
  }
  const repeats_session = page.repeated !== undefined && page.sessions[0]?.id === page.repeated;
  return { head: recorderHead(caller.receivedAt), lists: toRecorder(page), repeats_session, next_cursor };
}

/** One page of sessions in a few fields each, with the journal's counts. It cannot be imported. */
export async function exportSummary(
  caller: Caller,
  projectId: string | undefined,
  cursor: string | undefined,
): Promise<object> {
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
