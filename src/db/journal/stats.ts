import { and, count, desc, isNotNull, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { STATUSES } from "../../core/journal/rows.ts";
import { percent, type Stats } from "../../core/journal/stats.ts";
import { journalSessions } from "../schema/index.ts";
import { asTenant } from "../transaction.ts";
import { type Journal, matchesFilter } from "./sessions.ts";

const COMMONEST = 10;

export async function readStats(journal: Journal, projectId: string | undefined): Promise<Stats> {
  const [statuses, languages, types] = await asTenant(journal.settings, journal.workspaceId, (db) => {
    const tally = (column: PgColumn) =>
      db
        .select({ value: sql<string>`${column}`, count: count() })
        .from(journalSessions)
        .where(and(matchesFilter(journal, { projectId }), isNotNull(column)))
        .groupBy(column)
        .orderBy(desc(count()), column)
        .limit(COMMONEST);
    return [tally(journalSessions.status), tally(journalSessions.language), tally(journalSessions.error_type)];
  });
  const [open = 0, resolved = 0, abandoned = 0] = STATUSES.map(
    (status) => statuses.find(({ value }) => value === status)?.count,
  );
  return {
    total: open + resolved + abandoned,
    resolved,
    open,
    abandoned,
    resolutionRate: percent(resolved, resolved + abandoned),
    byLanguage: languages.map(({ value, count }) => ({ language: value, count })),
    topErrorTypes: types.map(({ value, count }) => ({ error_type: value, count })),
  };
}
