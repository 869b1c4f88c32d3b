import { eq, isNotNull, lt, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { CHARS, type FixRow, type PresetRow, type StoredSession } from "../../core/journal/rows.ts";
import { byIndex } from "../by-index.ts";
import { journalCommands, journalFixes, journalPresets, journalSessions } from "../schema/index.ts";
import { asTenant, type Database, type Statement } from "../transaction.ts";
import { among, SESSION_BYTES } from "./among.ts";
import { FIX, insertRows, type Rows, SESSION } from "./rows.ts";
import type { Journal } from "./sessions.ts";

const SESSION_BYTES_READ = 1_000_000;

/** By the kind of row. A preset's id is its name. */
export type Ids<Collection> = Record<"session" | "fix" | "command" | "preset", Collection>;

/** Which of these ids are taken. */
export async function takenIds({ settings, workspaceId }: Journal, ids: Ids<string[]>): Promise<Ids<Set<string>>> {
  const [, session, fix, command, preset] = await asTenant(settings, workspaceId, (db) => {
    const taken = (key: PgColumn, wanted: string[]) =>
      db
        .with(among(db, key, workspaceId, wanted))
        .select({ id: sql<string>`${key}` })
        .from(key.table);
    return [
      byIndex(db),
      taken(journalSessions.id, ids.session),
      taken(journalFixes.id, ids.fix),
      taken(journalCommands.id, ids.command),
      taken(journalPresets.name, ids.preset),
    ];
  });
  const setOf = (rows: { id: string }[]): Set<string> => new Set(rows.map(({ id }) => id));
  return { session: setOf(session), fix: setOf(fix), command: setOf(command), preset: setOf(preset) };
}

/** All or none. A preset replaces the one of its name, times too. */
export async function insertImported(
  { settings, workspaceId }: Journal,
  rows: Rows,
  presets: PresetRow[],
): Promise<void> {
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

/** Those of these fixes that worked, oldest first, with as much of their text as memory keeps. */
export async function workedAmong({ settings, workspaceId }: Journal, ids: string[]): Promise<FixRow[]> {
  if (ids.length === 0) return [];
  const { description, code_snippet, worked, created_at, id } = journalFixes;
  const [, rows] = await asTenant(settings, workspaceId, (db) => [
    byIndex(db),
    db
      .with(among(db, id, workspaceId, ids))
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
export async function* sessionsWithErrors(
  { settings, workspaceId }: Journal,
  ids: string[],
): AsyncGenerator<StoredSession[]> {
  const { id, signature, created_at } = journalSessions;
  for (let left = ids; left.length > 0; ) {
    const [, rows] = await asTenant(settings, workspaceId, (db) => {
      const before = sql<number>`sum(${SESSION_BYTES}) over (order by ${created_at}, ${id}) - ${SESSION_BYTES}`;
      const sized = db
        .with(among(db, id, workspaceId, left))
        .select({ ...SESSION, before: before.as("before"), found: sql<number>`(count(*) over ())::int`.as("found") })
        .from(journalSessions)
        .where(isNotNull(signature))
        .as("sized");
      return [
        byIndex(db),
        db.select().from(sized).where(lt(sized.before, SESSION_BYTES_READ)).orderBy(sized.created_at, sized.id),
      ];
    });
    yield rows;
    const given = new Set(rows.map((row) => row.id));
    left = rows.length < (rows[0]?.found ?? 0) ? left.filter((each) => !given.has(each)) : [];
  }
}
