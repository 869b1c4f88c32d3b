import { MAX_PRESETS, type PresetRow } from "../../../core/journal/rows.ts";
import type { StoredLine } from "../../../core/transfer/backup.ts";
import type { Outcome } from "../../../core/transfer/rows.ts";
import { type Ids, insertImported, takenIds } from "../../../db/journal/import.ts";
import { countPresets } from "../../../db/journal/presets.ts";
import type { Journal } from "../../../db/journal/sessions.ts";
import { Rejected } from "../../../db/transaction.ts";

/** Stores one batch of rows, and gives what became of each. A session must come before its fixes and commands. */
export async function storeLines(journal: Journal, lines: StoredLine[], skipExisting: boolean): Promise<Outcome[]> {
  if (lines.length === 0) return [];
  try {
    return await storeTogether(journal, lines, skipExisting);
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    if (lines.length === 1) return storeTogether(journal, lines, skipExisting).catch(refused);
    // Another import or a deletion came between the check and the write, or Postgres will not have one of the rows.
    const half = lines.length >> 1;
    const first = await storeLines(journal, lines.slice(0, half), skipExisting);
    return [...first, ...(await storeLines(journal, lines.slice(half), skipExisting))];
  }
}

async function storeTogether(journal: Journal, lines: StoredLine[], skipExisting: boolean): Promise<Outcome[]> {
  const ids: Ids<string[]> = { session: [], fix: [], command: [], preset: [] };
  for (const line of lines) {
    ids[line.kind].push(idOf(line));
    if ("session_id" in line) ids.session.push(line.session_id);
  }
  const taken = await takenIds(journal, ids);
  let presetRoom = ids.preset.length > 0 ? MAX_PRESETS - (await countPresets(journal)) : 0;

  const outcomes = lines.map((line): Outcome => {
    if (taken[line.kind].has(idOf(line))) {
      if (skipExisting) return "skipped";
      if (line.kind !== "preset") return { invalid: `a ${line.kind} has that id already` };
    } else if (line.kind === "preset" && presetRoom-- <= 0) {
      return { invalid: `a workspace can have ${MAX_PRESETS} presets` };
    }
    if ("session_id" in line && !taken.session.has(line.session_id))
      return { invalid: "its session is missing, or was left out" };
    taken[line.kind].add(idOf(line));
    return "imported";
  });

  const fresh = lines.filter((_, index) => outcomes[index] === "imported");
  const rows = {
    sessions: fresh.filter((line) => line.kind === "session"),
    fixes: fresh.filter((line) => line.kind === "fix"),
    commands: fresh.filter((line) => line.kind === "command"),
  };
  const presets = fresh.filter((line) => line.kind === "preset").map(({ kind: _, ...preset }): PresetRow => preset);
  if (fresh.length > 0) await insertImported(journal, rows, presets);
  return outcomes;
}

function idOf(line: StoredLine): string {
  return line.kind === "preset" ? line.name : line.id;
}

function refused(error: unknown): Outcome[] {
  if (error instanceof Rejected) return [{ invalid: `the database refused it, with ${error.message}` }];
  throw error;
}
