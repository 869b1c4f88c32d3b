import type { FixRow, StoredSession } from "../../../core/journal/rows.ts";
import { errorOf, ofFix, ofStored, type Teaching } from "../../../core/journal/teaching.ts";
import type { StoredLine } from "../../../core/transfer/backup.ts";
import { batchesOf } from "../../../core/transfer/batches.ts";
import { type Invalid, isInvalid, type JournalLine, type Outcome } from "../../../core/transfer/rows.ts";
import { sessionsWithErrors, workedAmong } from "../../../db/journal/import.ts";
import { teach } from "../journal/teach.ts";
import type { Mover } from "./caller.ts";
import { storeLines } from "./store.ts";

/** Imports one batch of another product's rows into a project, in the caller's name. It is safe to repeat. */
export async function importLines(
  mover: Mover,
  projectId: string,
  rows: (JournalLine | Invalid)[],
  skipExisting: boolean,
): Promise<Outcome[]> {
  const author = mover.principal.user.email;
  const lines = rows.flatMap((row): StoredLine | [] => {
    if (isInvalid(row)) return [];
    if (row.kind !== "session") return row.kind === "preset" ? row : { ...row, author };
    return { ...row, author, project_id: projectId, signature: errorOf(row)?.errors[0].signature ?? null };
  });
  const outcomes = await storeLines(mover.journal, lines, skipExisting);
  await teachStored(mover, lines);
  const stored = outcomes.values();
  return rows.map((row) => (isInvalid(row) ? row : (stored.next().value ?? "skipped")));
}

/**
 * Rows that were skipped teach too, since the import that stored them may have died before it taught. What they teach
 * is read back from Postgres, where a row of the same id may say something else, or be of another project.
 */
async function teachStored(mover: Mover, lines: StoredLine[]): Promise<void> {
  const idsOf = (kind: "session" | "fix"): string[] => lines.flatMap((line) => (line.kind === kind ? line.id : []));
  const fixes = await workedAmong(mover.journal, idsOf("fix"));
  const sessionIds = new Set([...idsOf("session"), ...fixes.map(({ session_id }) => session_id)]);
  for await (const sessions of sessionsWithErrors(mover.journal, [...sessionIds])) {
    for (const projectId of new Set(sessions.map(({ project_id }) => project_id))) {
      const own = sessions.filter(({ project_id }) => project_id === projectId);
      for (const batch of batchesOf(teachingsOf(own, fixes, mover.receivedAt))) await teach(mover, projectId, batch);
    }
  }
}

function* teachingsOf(sessions: StoredSession[], fixes: FixRow[], now: number): Generator<Teaching> {
  for (const session of sessions) {
    const about = ofStored(session);
    if (!about) continue;
    const held = fixes.filter(({ session_id }) => session_id === session.id).map((fix) => ofFix(about, fix));
    // A fix dated in the future would outrank every later one.
    for (const teaching of [about, ...held]) yield { ...teaching, at: Math.min(teaching.at, now) };
  }
}
