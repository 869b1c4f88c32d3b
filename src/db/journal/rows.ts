import { getTableColumns, getTableName, type SQL, sql, type WithSubquery } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Authored, CommandRow, FixRow, StoredSession } from "../../core/journal/rows.ts";
import { journalCommands, journalFixes, journalPresets, journalSessions } from "../schema/index.ts";
import { indexSessions } from "../search/index-sessions.ts";
import type { Database, Statement } from "../transaction.ts";

const withoutTenant = <Columns extends { workspaceId: unknown }>({
  workspaceId: _,
  ...rest
}: Columns): Omit<Columns, "workspaceId"> => rest;

export const SESSION = withoutTenant(getTableColumns(journalSessions));
export const FIX = withoutTenant(getTableColumns(journalFixes));
export const COMMAND = withoutTenant(getTableColumns(journalCommands));
export const PRESET = withoutTenant(getTableColumns(journalPresets));

export interface Rows {
  sessions?: StoredSession[];
  fixes?: Authored<FixRow>[];
  commands?: Authored<CommandRow>[];
}

/** Stores new rows, and the words by which they are found. */
export function insertRows(
  db: Database,
  workspaceId: string,
  { sessions = [], fixes = [], commands = [] }: Rows,
): Statement[] {
  const owned = <Row>(rows: Row[]): (Row & { workspaceId: string })[] => rows.map((row) => ({ ...row, workspaceId }));
  return [
    ...(sessions.length > 0 ? [db.insert(journalSessions).values(owned(sessions))] : []),
    ...(fixes.length > 0 ? [db.insert(journalFixes).values(owned(fixes))] : []),
    ...(commands.length > 0 ? [db.insert(journalCommands).values(owned(commands))] : []),
    ...indexSessions(db, workspaceId, sessions, fixes, commands),
  ];
}

/**
 * For `db.with`, after `preferIndexOrder`: narrows a table, under its own name, to a workspace's rows with these keys.
 * Each is asked for as the first at or after its key, which only the primary key can answer without sorting.
 */
export function selectByKeys(db: Database, key: PgColumn, workspaceId: string, keys: string[]): WithSubquery {
  const name = sql.identifier(key.name);
  return db.$with(getTableName(key.table), {}).as(sql`
    select found.* from unnest(${sql.param([...new Set(keys)])}::text[]) wanted, lateral (
      select * from ${key.table} where workspace_id = ${workspaceId} and ${name} >= wanted order by ${name} limit 1
    ) found where found.${name} = wanted`);
}

/** What a row's names and short fields take as JSON. */
const ROW_BYTES = 300;

/** A row's size as JSON, roughly. Postgres knows a text's length without reading it. */
export function measureBytes(...texts: (PgColumn | SQL)[]): SQL<number> {
  const lengths = texts.map((text) => sql`coalesce(octet_length(${text}), 0)`);
  return sql`(${sql.join(lengths, sql` + `)} + ${sql.raw(String(ROW_BYTES))})`.mapWith(Number);
}

const { title, description, error_message, stack_trace, environment, tags, chain } = journalSessions;
export const SESSION_BYTES = measureBytes(
  ...[title, description, error_message, stack_trace, environment],
  ...[tags, chain].map((json) => sql`${json}::text`),
);
export const FIX_BYTES = measureBytes(journalFixes.description, journalFixes.code_snippet, journalFixes.notes);
export const COMMAND_BYTES = measureBytes(journalCommands.command, journalCommands.output);
