import { type SQL, sql } from "drizzle-orm";
import * as z from "zod";
import { CHARS, type Session, STATUSES } from "../../core/journal/rows.ts";
import { shorten } from "../../core/text/printable.ts";
import { asTenant } from "../transaction.ts";
import type { Journal } from "./sessions.ts";

/** Those that worked, then the latest. */
export const FIXES_IN_HIT = 10;

export interface Hit {
  session: Session;
  score: number;
}

const text = z.string().transform((whole) => shorten(whole, CHARS.short));
const optional = text.nullable();
const named = { id: z.string(), author: z.string(), created_at: z.number() };

// Not the rows' own schemas, which would redact again.
const Stored = z.object({
  ...named,
  title: z.string(),
  description: optional,
  error_message: optional,
  error_type: optional,
  stack_trace: optional,
  environment: optional,
  language: optional,
  framework: optional,
  tags: z.array(z.string()),
  status: z.enum(STATUSES),
  updated_at: z.number(),
  closed_at: z.number().nullable(),
  project_id: z.string(),
  signature: optional,
  chain: z
    .object({
      category: z.string().optional(),
      files: z.array(z.string()),
      trigger: z.string().optional(),
      errorFile: z.string().optional(),
      causeFile: z.string().optional(),
    })
    .nullable(),
  fixes: z.array(
    z.object({
      ...named,
      session_id: z.string(),
      description: text,
      code_snippet: optional,
      worked: z.boolean(),
      notes: optional,
    }),
  ),
});
const Rows = z.tuple([z.object({ sessions: z.array(Stored), scores: z.array(z.number()).nullable() })]);

/** The sessions that a query of `id` and `score` names, in its order and in the same round trip. */
export async function hitsOf({ settings, workspaceId }: Journal, ranked: SQL, fixes = FIXES_IN_HIT): Promise<Hit[]> {
  // One character more than is kept shows that there was more.
  const sessions = sql`journal_hits(array_agg(id), ${fixes}, ${CHARS.short + 1})`;
  const [{ rows }] = await asTenant(settings, workspaceId, (db) => [
    db.execute(sql`select ${sessions} as sessions, json_agg(score) as scores from (${ranked}) ranked`),
  ]);
  const [found] = Rows.parse(rows);
  return found.sessions.map((session, at) => ({
    session: { ...session, commands: [] },
    score: found.scores?.[at] ?? 0,
  }));
}
