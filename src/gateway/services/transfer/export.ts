import { recorderHead, toRecorder } from "../../../core/transfer/recorder.ts";
import { packHead, toEntries } from "../../../core/transfer/toolkit.ts";
import { ExportPosition, readJournalPage } from "../../../db/journal/export.ts";
import { readStats } from "../../../db/journal/stats.ts";
import { type Caller, journalFor } from "../caller.ts";
import { decodeCursor, encodeCursor } from "./cursor.ts";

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
    { projectId, with: isPack ? "held" : "all" },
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
