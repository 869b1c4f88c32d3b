import { getTableColumns } from "drizzle-orm";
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
