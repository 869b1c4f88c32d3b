import { type Recognition, recognise } from "../errors/recognise.ts";
import type { Journaled } from "../memory/events.ts";
import { guessFixKind } from "../memory/fix-kind.ts";
import { printable, shorten } from "../text/printable.ts";
import { CHARS, type FixRow, type SessionRow, type StoredSession } from "./rows.ts";

/** What a session, or one of its fixes, tells its project's memory. */
export type Teaching = Omit<Journaled, "type" | "workspaceId" | "projectId" | "by">;

/** Undefined for a session that holds no error's text. */
export function errorOf({
  error_message,
  stack_trace,
}: Pick<SessionRow, "error_message" | "stack_trace">): Recognition | undefined {
  const [message = "", trace = ""] = [error_message, stack_trace].map((text) => printable(text ?? "").trimEnd());
  // Python prints its message after the frames, and the rest before.
  const parts = trace.includes(message.trim())
    ? [trace]
    : /^\s*(?:Traceback|File ")/.test(trace)
      ? [trace, message]
      : [message, trace];
  const text = parts.filter(Boolean).join("\n");
  return text.trim() ? recognise(text) : undefined;
}

function ofSession(
  { id, created_at }: SessionRow,
  { errors: [{ signature, headline }], redacted }: Recognition,
): Teaching {
  return { sessionId: id, entryId: "", signature, headline, text: redacted, at: created_at };
}

/** The same, of a session that may name its error and not hold its text. */
export function ofStored(session: StoredSession): Teaching | undefined {
  const { id: sessionId, signature, created_at: at } = session;
  if (!signature) return undefined;
  const error = errorOf(session);
  if (error) return { ...ofSession(session, error), signature };
  const title = printable(session.title);
  return { sessionId, entryId: "", signature, headline: title, text: title, at };
}

/** Call it for a fix that did not work only when somebody said so: an export cannot tell that from silence. */
export function ofFix(session: Teaching, { id, description, code_snippet, worked, created_at }: FixRow): Teaching {
  const text = shorten(printable([description, code_snippet].filter(Boolean).join("\n")).trimEnd(), CHARS.short);
  const lesson = worked ? { held: { text, kind: guessFixKind(text) } } : { failed: text };
  return { ...session, entryId: id, at: created_at, lesson };
}
