import type { CommandRow, FixRow, StoredSession } from "../../core/journal/rows.ts";
import type { Database, Statement } from "../transaction.ts";

/** Sets the words of the sessions' own fields. It runs after they are written, whether new or changed. */
export function indexSessions(_db: Database, _workspaceId: string, _sessions: StoredSession[]): Statement[] {
  return [];
}

/** Adds the words of new fixes and commands to their sessions'. */
export function indexEntries(
  _db: Database,
  _workspaceId: string,
  _fixes: FixRow[],
  _commands: CommandRow[],
): Statement[] {
  return [];
}
