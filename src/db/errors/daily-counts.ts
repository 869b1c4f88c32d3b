import { and, between, eq, type SQL, sql, sum } from "drizzle-orm";
import type { AnyPgColumn } from "drizzle-orm/pg-core";
import { toDayNumber } from "../../core/limits.ts";
import type { Journal } from "../journal/sessions.ts";
import { dailyCounts } from "../schema/index.ts";
import { asTenant } from "../transaction.ts";

export type DayCounts = Omit<typeof dailyCounts.$inferSelect, "workspaceId" | "projectId">;

const total = (column: AnyPgColumn): SQL<number> => sum(column).mapWith(Number);

/** Each of the last `length` days, today's last, over all of the workspace's projects. */
export async function readDailyCounts({ settings, workspaceId }: Journal, length: number): Promise<DayCounts[]> {
  const today = toDayNumber(Date.now());
  const first = today - length + 1;
  const { day, errors, fixes, answers, fromMemory } = dailyCounts;
  const [rows] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({
        day,
        errors: total(errors),
        fixes: total(fixes),
        answers: total(answers),
        fromMemory: total(fromMemory),
      })
      .from(dailyCounts)
      .where(and(eq(dailyCounts.workspaceId, workspaceId), between(day, first, today)))
      .groupBy(day),
  ]);
  const none = { errors: 0, fixes: 0, answers: 0, fromMemory: 0 };
  return Array.from({ length }, (_, at) => rows.find((row) => row.day === first + at) ?? { ...none, day: first + at });
}

/** Whether the workspace holds any error, and any fix. */
export async function readFirstSteps({
  settings,
  workspaceId,
}: Journal): Promise<{ hasError: boolean; hasFix: boolean }> {
  const any = (column: AnyPgColumn): SQL<boolean> => sql`coalesce(bool_or(${column} > 0), false)`;
  const [[found]] = await asTenant(settings, workspaceId, (db) => [
    db
      .select({ hasError: any(dailyCounts.errors), hasFix: any(dailyCounts.fixes) })
      .from(dailyCounts)
      .where(eq(dailyCounts.workspaceId, workspaceId)),
  ]);
  return found ?? { hasError: false, hasFix: false };
}
