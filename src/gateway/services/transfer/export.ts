import { recorderHead, toRecorder } from "../../../core/transfer/recorder.ts";
import { packHead, toEntries } from "../../../core/transfer/toolkit.ts";
import { Place, readJournalPage } from "../../../db/journal/export.ts";
import type { Mover } from "./caller.ts";
import { cursorOf, placeOf } from "./cursor.ts";

/** `head` and `lists` together are a document that can be imported alone. */
interface DocumentPage {
  head: Record<string, string | number>;
  lists: Record<string, object[]>;
  /** The first session was on the page before, too. */
  repeats_session: boolean;
  next_cursor: string | undefined;
}

/** One page of the journal, or of one project's part of it, in another product's format. */
export async function documentPage(
  { journal, receivedAt }: Mover,
  format: "recorder" | "toolkit",
  projectId: string | undefined,
  cursor: string | undefined,
): Promise<DocumentPage> {
  const isPack = format === "toolkit";
  const page = await readJournalPage(journal, { projectId, with: isPack ? "held" : "all" }, placeOf(Place, cursor));
  const next_cursor = cursorOf(page.next);
  if (isPack) {
    const entries = toEntries(
      page.sessions.filter(({ id }) => id !== page.repeated),
      page.fixes,
    );
    return { head: packHead(receivedAt), lists: { entries }, repeats_session: false, next_cursor };
  }
  const repeats_session = page.repeated !== undefined && page.sessions[0]?.id === page.repeated;
  return { head: recorderHead(receivedAt), lists: toRecorder(page), repeats_session, next_cursor };
}
