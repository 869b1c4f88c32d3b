import { and, eq, gt, type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import type { Authored, CommandRow, FixRow, PresetRow, StoredSession } from "../../core/journal/rows.ts";
import { journalCommands, journalFixes, journalPresets, journalSessions } from "../schema/index.ts";
import { asTenant, preferIndexOrder } from "../transaction.ts";
import {
  COMMAND,
  COMMAND_BYTES,
  FIX,
  FIX_BYTES,
  measureBytes,
  PRESET,
  SESSION,
  SESSION_BYTES,
  selectByKeys,
} from "./rows.ts";
import { type Journal, matchesFilter } from "./sessions.ts";

/** debug-recorder-mcp imports at most 1,000 sessions at once, and a page must fit a request when it is sent back. */
const PAGE = { rows: 1_000, bytes: 500_000 };
const [OWN, FIXES, COMMANDS] = [0, 1, 2];

const Text = z.string().refine((text) => !text.includes("\0"));

/** A row's sort key: its session's time and id, its part (session, fix or command), then its own time and id. */
const Key = z.tuple([z.int(), Text, z.int(), z.int(), Text]);
type Key = z.infer<typeof Key>;

/** The last row of the previous page. Presets come after all sessions. */
export const ExportPosition = z.union([z.object({ row: Key }), z.object({ preset: Text })]);
export type ExportPosition = z.infer<typeof ExportPosition>;

const Sized = z
  .object({
    started: z.coerce.number(),
    session: z.string(),
    part: z.number(),
    at: z.coerce.number(),
    id: z.string(),
    bytes: z.number(),
  })
  .array();
type Sized = z.infer<typeof Sized>[number];

interface Selection {
  projectId?: string | undefined;
  /** Beside the sessions: everything, their fixes and commands, the last fix that worked for each, or nothing. */
  with: "all" | "entries" | "lastWorked" | "nothing";
}

interface JournalPage {
  sessions: StoredSession[];
  fixes: Authored<FixRow>[];
  commands: Authored<CommandRow>[];
  presets: PresetRow[];
  /** A session too large for one page is on each that has some of it. This is its id, on all but the first. */
  repeated: string | undefined;
  next: ExportPosition | undefined;
}

/** Oldest first. Sizes are read before rows, so that no page is ever larger than its budget and two rows. */
export async function readJournalPage(
  journal: Journal,
  selection: Selection,
  after?: ExportPosition,
): Promise<JournalPage> {
  const ahead = after && "preset" in after ? [] : await readSizes(journal, selection, after?.row);
  const taken = keepSessionsWhole(ahead, countFitting(ahead, PAGE.bytes));
  const [first, last] = [taken[0], taken.at(-1)];
  const page = { ...(await readRows(journal, taken)), repeated: first?.part === OWN ? undefined : first?.session };
  if (last && taken.length < ahead.length)
    return { ...page, presets: [], next: { row: [last.started, last.session, last.part, last.at, last.id] } };
  if (selection.with !== "all") return { ...page, presets: [], next: undefined };

  const room = taken.reduce((left, { bytes }) => left - bytes, PAGE.bytes);
  return { ...page, ...(await readPresets(journal, after && "preset" in after ? after.preset : "", room)) };
}

async function readSizes(journal: Journal, selection: Selection, after: Key | undefined): Promise<Sized[]> {
  const [started, session, part, at, id] = after ?? [-1, "", OWN, 0, ""];
  const [sessions, fixes, commands] = [journalSessions, journalFixes, journalCommands];
  const entries = (table: typeof fixes | typeof commands, fields: SQL, ending: SQL): SQL => sql`
    union all select s.created_at, s.id, e.* from s, lateral (
      select ${fields} from ${table}
      where ${table.workspaceId} = ${journal.workspaceId} and ${table.session_id} = s.id ${ending}) e`;
  const [each, lastWorked] = [sql`order by 2`, sql`and ${fixes.worked} order by 2 desc, 3 desc limit 1`];
  const ofFixes = sql`${FIXES}::int, ${fixes.created_at}, ${fixes.id}, ${FIX_BYTES}`;
  const ofCommands = sql`${COMMANDS}::int, ${commands.ran_at}, ${commands.id}, ${COMMAND_BYTES}`;
  const both = sql`${entries(fixes, ofFixes, each)} ${entries(commands, ofCommands, each)}`;
  const others = {
    all: both,
    entries: both,
    lastWorked: entries(fixes, ofFixes, lastWorked),
    nothing: sql``,
  }[selection.with];

  const [, { rows }] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    preferIndexOrder(db),
    db.execute(sql`
      with s as materialized (
        select created_at, id, ${SESSION_BYTES} as bytes from ${sessions}
        where ${matchesFilter(journal, selection)} and (created_at, id) >= (${started}::bigint, ${session})
        order by created_at, id limit ${PAGE.rows + 2})
      select * from (
        select created_at as started, id as session, ${OWN}::int as part, 0::bigint as at, '' as id, bytes from s ${others}
      ) sized
      where (started, session, part, at, id) > (${started}::bigint, ${session}, ${part}::bigint, ${at}::bigint, ${id})
      order by started, session, part, at, id limit ${PAGE.rows + 1}`),
  ]);
  return Sized.parse(rows);
}

/** How many rows fit. It is at least two, so that a session is never separated from its only fix. */
function countFitting(rows: { bytes: number }[], room: number): number {
  let used = 0;
  const firstOut = rows.findIndex(({ bytes }, index) => {
    used += bytes;
    return index === PAGE.rows || (index >= 2 && used > room);
  });
  return firstOut === -1 ? rows.length : firstOut;
}

/** Leaves for the next page a session that would be split, unless it is the first. */
function keepSessionsWhole(rows: Sized[], count: number): Sized[] {
  const start = rows.findIndex(({ session }) => session === rows[count]?.session);
  return rows.slice(0, start > 0 ? start : count);
}

async function readRows(
  { settings, workspaceId }: Journal,
  taken: Sized[],
): Promise<Pick<JournalPage, "sessions" | "fixes" | "commands">> {
  const selectIds = (wanted: number): string[] => taken.filter(({ part }) => part === wanted).map(({ id }) => id);
  const sessionIds = [...new Set(taken.map(({ session }) => session))];
  // Sessions last, so that one deleted meanwhile is missing, and its entries can be dropped.
  const [, fixes, commands, sessions] = await asTenant(settings, workspaceId, (db) => [
    preferIndexOrder(db),
    db
      .with(selectByKeys(db, journalFixes.id, workspaceId, selectIds(FIXES)))
      .select(FIX)
      .from(journalFixes)
      .orderBy(journalFixes.created_at, journalFixes.id),
    db
      .with(selectByKeys(db, journalCommands.id, workspaceId, selectIds(COMMANDS)))
      .select(COMMAND)
      .from(journalCommands)
      .orderBy(journalCommands.ran_at, journalCommands.id),
    db
      .with(selectByKeys(db, journalSessions.id, workspaceId, sessionIds))
      .select(SESSION)
      .from(journalSessions)
      .orderBy(journalSessions.created_at, journalSessions.id),
  ]);
  const found = new Set(sessions.map(({ id }) => id));
  const isKept = ({ session_id }: { session_id: string }): boolean => found.has(session_id);
  return { sessions, fixes: fixes.filter(isKept), commands: commands.filter(isKept) };
}

async function readPresets(
  { settings, workspaceId }: Journal,
  after: string,
  room: number,
): Promise<Pick<JournalPage, "presets" | "next">> {
  const { name, query } = journalPresets;
  const later = and(eq(journalPresets.workspaceId, workspaceId), gt(name, after));
  const [bytes, limit] = [measureBytes(name, query), PAGE.rows + 1];
  const [sizes] = await asTenant(settings, workspaceId, (db) => [
    db.select({ bytes }).from(journalPresets).where(later).orderBy(name).limit(limit),
  ]);
  if (sizes.length === 0) return { presets: [], next: undefined };
  const count = countFitting(sizes, room);
  const [presets] = await asTenant(settings, workspaceId, (db) => [
    db.select(PRESET).from(journalPresets).where(later).orderBy(name).limit(count),
  ]);
  return { presets, next: count < sizes.length ? { preset: presets.at(-1)?.name ?? after } : undefined };
}
