import * as z from "zod";
import { digest } from "../digest.ts";
import { recogniseSessionError } from "../journal/events.ts";
import { CHARS, Chain, type FixRow, type StoredSession, storedCode, storedText } from "../journal/rows.ts";
import { printable, shorten } from "../text/printable.ts";
import type { JournalLine } from "./rows.ts";

// debug-toolkit's knowledge pack.

const ID_START = "pack_";

const optional = (maxChars: number, keep: typeof storedCode = storedText): z.ZodType<string | undefined> =>
  keep(maxChars)
    .nullish()
    .transform((text) => (text?.trim() ? text : undefined));

export const PackEntry = z.object({
  errorType: optional(CHARS.label),
  category: optional(CHARS.label),
  problem: storedText(CHARS.huge, 1).refine((text) => printable(text).trim() !== "", "it holds no visible text"),
  diagnosis: optional(CHARS.long),
  files: Chain.shape.files,
  rootCause: z
    .object({
      trigger: optional(CHARS.long),
      errorFile: optional(CHARS.short),
      causeFile: optional(CHARS.short),
      fixDescription: optional(CHARS.long, storedCode),
    })
    .nullish(),
});
type PackEntry = z.infer<typeof PackEntry>;

/** An entry has no id. One made of its content and the project lets a pack be imported twice, or into two projects. */
export function convertEntry(entry: PackEntry, projectId: string, at: number): JournalLine[] {
  const { errorType, category, problem, diagnosis, files, rootCause } = entry;
  const { fixDescription, ...cause } = rootCause ?? {};
  const content = [projectId, problem, diagnosis, files, Object.values(cause).filter(Boolean), fixDescription];
  const id = ID_START + digest(JSON.stringify(content)).slice(0, 32);
  const [headline = ""] = printable(problem).trim().split("\n", 1);
  const isShort = problem.length <= CHARS.long;
  const session: JournalLine = {
    kind: "session",
    id,
    title: shorten(headline, CHARS.title),
    description: diagnosis ?? null,
    error_message: isShort ? problem : null,
    error_type: errorType ?? null,
    stack_trace: isShort ? null : problem,
    environment: null,
    language: null,
    framework: null,
    tags: [],
    chain: { category, files, ...cause },
    // A diagnosis does not resolve a session, since the toolkit writes one whenever any command passes.
    status: fixDescription ? "resolved" : "open",
    created_at: at,
    updated_at: at,
    closed_at: fixDescription ? at : null,
  };
  if (!fixDescription) return [session];
  const fix = { id: `${id}_fix`, session_id: id, description: fixDescription, worked: true, created_at: at };
  return [session, { ...fix, kind: "fix", code_snippet: null, notes: null }];
}

export function isFromPack(sessionId: string): boolean {
  return sessionId.startsWith(ID_START);
}

export function packHead(now: number): Record<string, string> {
  const description = "Debug knowledge exported from Dejabug";
  return { version: "1.0", name: "debug-knowledge", description, exportedAt: new Date(now).toISOString() };
}

/** A pack holds what was learnt, so a session that is unresolved and came from no pack is left out. */
export function toEntries(sessions: StoredSession[], workedFixes: FixRow[]): PackEntry[] {
  const bySession = new Map(workedFixes.map((fix) => [fix.session_id, fix]));
  return sessions.flatMap((session) => {
    const { chain, status, error_type, description, title } = session;
    const fix = bySession.get(session.id);
    if (!fix && !chain && status !== "resolved") return [];
    const rootCause = {
      trigger: chain?.trigger ?? "",
      errorFile: chain?.errorFile ?? "",
      causeFile: chain?.causeFile ?? "",
      fixDescription: shorten([fix?.description, fix?.code_snippet].filter(Boolean).join("\n"), CHARS.long),
    };
    return {
      errorType: error_type ?? "Unknown",
      category: chain?.category ?? "unknown",
      problem: shorten(recogniseSessionError(session)?.redacted ?? title, CHARS.huge),
      diagnosis: description ?? (chain ? "" : title),
      files: chain?.files ?? [],
      rootCause: Object.values(rootCause).some(Boolean) ? rootCause : null,
    };
  });
}
