import { type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { journalCommands, journalFixes, journalSessions } from "../schema/index.ts";

/** What a row's names and short fields take as JSON. */
const ROW_BYTES = 300;

/** A workspace's rows with these ids, which go as one parameter however many they are. */
export function among(table: { workspaceId: PgColumn; id: PgColumn }, workspaceId: string, ids: string[]): SQL {
  return sql`${table.workspaceId} = ${workspaceId} and ${table.id} = any(${sql.param(ids)}::text[])`;
}

/** Postgres knows a text's length without reading it. */
export function bytesOf(...texts: (PgColumn | SQL)[]): SQL<number> {
  const lengths = texts.map((text) => sql`coalesce(octet_length(${text}), 0)`);
  return sql`(${sql.join(lengths, sql` + `)} + ${sql.raw(String(ROW_BYTES))})`.mapWith(Number);
}

const { title, description, error_message, stack_trace, environment, tags, chain } = journalSessions;
export const SESSION_BYTES = bytesOf(
  ...[title, description, error_message, stack_trace, environment],
  ...[tags, chain].map((json) => sql`${json}::text`),
);
export const FIX_BYTES = bytesOf(journalFixes.description, journalFixes.code_snippet, journalFixes.notes);
export const COMMAND_BYTES = bytesOf(journalCommands.command, journalCommands.output);
