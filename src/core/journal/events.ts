import { type Recognition, recognise } from "../errors/recognise.ts";
import { guessFixKind } from "../memory/advice.ts";
import type { Journaled } from "../memory/events.ts";
import { printable, shorten } from "../text/printable.ts";
import { CHARS, type FixRow, type SessionRow, type StoredSession } from "./rows.ts";

/** A `journaled` event, without who wrote it and where. */
export type JournalEvent = Omit<Journaled, "type" | "workspaceId" | "projectId" | "by">;

/** Undefined for a session that holds no error's text. */
export function recogniseSessionError({ error_message, stack_trace }: Partial<SessionRow>): Recognition | undefined {
  const [message = "", trace = ""] = [error_message, stack_trace].map((text) => printable(text ?? "").trimEnd());
  // Python prints its message after the frames, and the rest before.
  const inOrder = /^\s*(?:Traceback|File ")/.test(trace) ? [trace, message] : [message, trace];
  const parts = trace.includes(message.trim()) ? [trace] : inOrder;
  const text = parts.filter(Boolean).join("\n");
  return text.trim() ? recognise(text) : undefined;
}

/** The event for starting a session, if it is about an error. One that only names its error has its title for a text. */
export function buildSessionEvent(session: StoredSession): JournalEvent | undefined {
  const { id: sessionId, signature, created_at: at } = session;
  if (!signature) return undefined;
  const [error, title] = [recogniseSessionError(session), printable(session.title)];
  const [headline, text] = error ? [error.errors[0].headline, error.redacted] : [title, title];
  return { sessionId, entryId: "", signature, headline, text, at };
}

/** Only for a fix whose result is known. In a row, `worked: false` also stands for "nobody said". */
export function buildFixEvent(session: JournalEvent, fix: FixRow): JournalEvent {
  const { id, description, code_snippet, worked, created_at } = fix;
  const text = shorten(printable([description, code_snippet].filter(Boolean).join("\n")).trimEnd(), CHARS.short);
  const lesson = worked ? { held: { text, kind: guessFixKind(text) } } : { failed: text };
  return { ...session, entryId: id, at: created_at, lesson };
}
