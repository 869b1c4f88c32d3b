import { eq, isNotNull, lt, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { CHARS, type FixRow, MAX_PRESETS, type PresetRow, type StoredSession } from "../../core/journal/rows.ts";
import type { StoredLine } from "../../core/transfer/backup.ts";
import type { Outcome } from "../../core/transfer/rows.ts";
import { journalCommands, journalFixes, journalPresets, journalSessions } from "../schema/index.ts";
import { asTenant, type Database, preferIndexOrder, Rejected, type Statement } from "../transaction.ts";
import { countPresets } from "./presets.ts";
import { FIX, insertRows, type Rows, SESSION, SESSION_BYTES, selectByKeys } from "./rows.ts";
import type { Journal } from "./sessions.ts";

const SESSION_BYTES_READ = 1_000_000;
export const NO_SESSION = { invalid: "its session is missing, or was left out" };

/** One collection for each kind of row. A preset's id is its name. */
type Ids<Collection> = Record<"session" | "fix" | "command" | "preset", Collection>;

/** Stores one batch of rows, and returns the outcome of each. A session must come before its fixes and commands. */
export async function storeLines(journal: Journal, lines: StoredLine[], skipExisting: boolean): Promise<Outcome[]> {
  if (lines.length === 0) return [];
  try {
    return await storeTogether(journal, lines, skipExisting);
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
    if (lines.length === 1) return storeTogether(journal, lines, skipExisting).catch(reportRejection);
    // Another import or a deletion came between the check and the write, or Postgres refuses one of the rows.
    const half = lines.length >> 1;
    const first = await storeLines(journal, lines.slice(0, half), skipExisting);
    return [...first, ...(await storeLines(journal, lines.slice(half), skipExisting))];
  }
}

async function storeTogether(journal: Journal, lines: StoredLine[], skipExisting: boolean): Promise<Outcome[]> {
  const ids: Ids<string[]> = { session: [], fix: [], command: [], preset: [] };
  for (const line of lines) {
    ids[line.kind].push(getLineId(line));
    if ("session_id" in line) ids.session.push(line.session_id);
  }
  const taken = await findTakenIds(journal, ids);
  let presetRoom = ids.preset.length > 0 ? MAX_PRESETS - (await countPresets(journal)) : 0;

  const outcomes = lines.map((line): Outcome => {
    if (taken[line.kind].has(getLineId(line))) {
      if (skipExisting) return "skipped";
      if (line.kind !== "preset") return { invalid: `a ${line.kind} has that id already` };
    } else if (line.kind === "preset" && presetRoom-- <= 0) {
      return { invalid: `a workspace can have ${MAX_PRESETS} presets` };
    }
    if ("session_id" in line && !taken.session.has(line.session_id)) return NO_SESSION;
    taken[line.kind].add(getLineId(line));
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

function getLineId(line: StoredLine): string {
  return line.kind === "preset" ? line.name : line.id;
}

function reportRejection(error: unknown): Outcome[] {
  if (error instanceof Rejected) return [{ invalid: `the database refused it, with ${error.message}` }];
  throw error;
}

async function findTakenIds({ settings, workspaceId }: Journal, ids: Ids<string[]>): Promise<Ids<Set<string>>> {
  const [, session, fix, command, preset] = await asTenant(settings, workspaceId, (db) => {
    const taken = (key: PgColumn, wanted: string[]) =>
      db
        .with(selectByKeys(db, key, workspaceId, wanted))
        .select({ id: sql<string>`${key}` })
        .from(key.table);
    return [
      preferIndexOrder(db),
      taken(journalSessions.id, ids.session),
      taken(journalFixes.id, ids.fix),
      taken(journalCommands.id, ids.command),
      taken(journalPresets.name, ids.preset),
    ];
  });
  const toSet = (rows: { id: string }[]): Set<string> => new Set(rows.map(({ id }) => id));
  return { session: toSet(session), fix: toSet(fix), command: toSet(command), preset: toSet(preset) };
}

/** One transaction. A preset replaces the one of the same name, including its times. */
async function insertImported({ settings, workspaceId }: Journal, rows: Rows, presets: PresetRow[]): Promise<void> {
  const replace = (db: Database, preset: PresetRow): Statement =>
    db
      .insert(journalPresets)
      .values({ ...preset, workspaceId })
      .onConflictDoUpdate({ target: [journalPresets.workspaceId, journalPresets.name], set: preset });
  await asTenant(settings, workspaceId, (db) => [
    ...insertRows(db, workspaceId, rows),
    ...presets.map((preset) => replace(db, preset)),
  ]);
}

/** The project of each of these sessions that exists. */
export async function findSessionProjects(journal: Journal, ids: string[]): Promise<Map<string, string>> {
  const { settings, workspaceId } = journal;
  const { id, project_id } = journalSessions;
  const [, rows] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .with(selectByKeys(db, id, workspaceId, ids))
      .select({ id, project_id })
      .from(journalSessions),
  ]);
  return new Map(rows.map((row) => [row.id, row.project_id]));
}

/** Those of these fixes that worked, oldest first, with as much of their text as memory keeps. */
export async function readWorkedFixes({ settings, workspaceId }: Journal, ids: string[]): Promise<FixRow[]> {
  if (ids.length === 0) return [];
  const { description, code_snippet, worked, created_at, id } = journalFixes;
  const [, rows] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .with(selectByKeys(db, id, workspaceId, ids))
      .select({
        ...FIX,
        description: sql<string>`left(${description}, ${CHARS.short + 1})`,
        code_snippet: sql<string | null>`left(${code_snippet}, ${CHARS.short + 1})`,
        notes: sql<null>`null`,
      })
      .from(journalFixes)
      .where(eq(worked, true))
      .orderBy(created_at, id),
  ]);
  return rows;
}

/** Those of these sessions that are about an error, oldest first, a megabyte at a time. */
export async function* readSessionsWithErrors(journal: Journal, ids: string[]): AsyncGenerator<StoredSession[]> {
  const { settings, workspaceId } = journal;
  const { id, signature, created_at } = journalSessions;
  for (let left = ids; left.length > 0; ) {
    const [, rows] = await asTenant(settings, workspaceId, (db) => {
      const before = sql<number>`sum(${SESSION_BYTES}) over (order by ${created_at}, ${id}) - ${SESSION_BYTES}`;
      const sized = db
        .with(selectByKeys(db, id, workspaceId, left))
        .select({ ...SESSION, before: before.as("before"), found: sql<number>`(count(*) over ())::int`.as("found") })
        .from(journalSessions)
        .where(isNotNull(signature))
        .as("sized");
      return [
        preferIndexOrder(db),
        db.select().from(sized).where(lt(sized.before, SESSION_BYTES_READ)).orderBy(sized.created_at, sized.id),
      ];
    });
    yield rows;
    const given = new Set(rows.map((row) => row.id));
    left = rows.length < (rows[0]?.found ?? 0) ? left.filter((each) => !given.has(each)) : [];
  }
}
