import { Failure } from "../../../core/failure.ts";
import { parseLogProjectId } from "../../../core/ids.ts";
import * as rows from "../../../db/activity.ts";
import { type Caller, journalFor } from "../caller.ts";

export type { Outcome, Position } from "../../../db/activity.ts";

/** The workspace's `debug_error` calls, newest first. */
export function listLogs(caller: Caller, after: rows.Position | undefined, limit: number): Promise<rows.ListedLog[]> {
  return rows.listLogs(journalFor(caller), after, limit);
}

/** What agents said of the answers, newest first. */
export function listFeedback(
  caller: Caller,
  after: rows.Position | undefined,
  limit: number,
): Promise<rows.Feedback[]> {
  return rows.listFeedback(journalFor(caller), after, limit);
}

export async function requireLog(caller: Caller, id: string): Promise<rows.WholeLog> {
  const log = parseLogProjectId(id) && (await rows.findLog(journalFor(caller), id));
  if (!log) throw new Failure("not_found", "This workspace has no such debug log. Its error may have been forgotten.");
  return log;
}
