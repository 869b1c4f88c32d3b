import { sql } from "drizzle-orm";
import * as z from "zod";
import { dayOf } from "../../core/limits.ts";
import { MEMORY_STATES } from "../../core/memory/record.ts";
import { byIndex } from "../by-index.ts";
import type { Journal } from "../journal/sessions.ts";
import { asTenant } from "../transaction.ts";
import { type ErrorFilter, queryOf } from "./lexemes.ts";

export const TREND_DAYS = 14;

const Stored = z.object({
  projectId: z.string(),
  signature: z.string(),
  state: z.enum(MEMORY_STATES),
  headline: z.string(),
  file: z.string().nullable(),
  seenCount: z.number(),
  firstSeenAt: z.number(),
  lastSeenAt: z.number(),
  fixAt: z.number().nullable(),
  /** Sightings by day. */
  days: z.record(z.string(), z.number()).nullable(),
});

/** `trend` has the times that it was seen on each of the last days, today's last. */
export type ListedError = Omit<z.infer<typeof Stored>, "days"> & { trend: number[] };

/** Enough of a row to find the next, in either order. */
export type ListPlace = Pick<ListedError, "seenCount" | "lastSeenAt" | "projectId" | "signature">;

const TOP: ListPlace = { seenCount: 2 ** 31 - 1, lastSeenAt: Number.MAX_SAFE_INTEGER, projectId: "", signature: "" };

interface Listing extends ErrorFilter {
  /** Most seen first, and not last seen. */
  byCount?: boolean;
  after?: ListPlace | undefined;
  limit: number;
}

export async function listErrors({ settings, workspaceId }: Journal, listing: Listing): Promise<ListedError[]> {
  const { byCount = false, after = TOP, limit } = listing;
  const firstDay = dayOf(Date.now()) - TREND_DAYS + 1;
  const [, { rows }] = await asTenant(settings, workspaceId, (db) => [
    byIndex(db),
    db.execute(sql`
      select json_build_object(
        'projectId', project_id, 'signature', signature, 'state', state, 'headline', headline, 'file', file,
        'seenCount', seen_count, 'firstSeenAt', first_seen_at, 'lastSeenAt', last_seen_at, 'fixAt', fix_at,
        'days', (
          select json_object_agg(day, sightings) from (
            select floor(date_part('epoch', created_at) / 86400) as day, count(*) as sightings from (
              -- An ordered range on the signature, so that with no statistics the index by age is not tried.
              select created_at from debug_logs log
              where log.workspace_id = ${workspaceId} and log.project_id = listed.project_id
                and log.signature between listed.signature and listed.signature
                and created_at >= to_timestamp(${firstDay}::float8 * 86400)
              order by log.signature, created_at
            ) recent group by 1
          ) by_day
        )
      ) as error
      from list_errors(
        ${queryOf(workspaceId, listing)}::tsquery, ${byCount}, ${after.seenCount}, ${after.lastSeenAt},
        ${after.projectId}, ${after.signature}, ${limit}
      ) listed`),
  ]);
  return rows.map(({ error }) => {
    const { days, ...listed } = Stored.parse(error);
    // An error that a session or a proof brought was seen once, and has no log.
    const seenOn = (day: number): number => days?.[day] ?? Number(day === dayOf(listed.firstSeenAt));
    return { ...listed, trend: Array.from({ length: TREND_DAYS }, (_, at) => seenOn(firstDay + at)) };
  });
}
