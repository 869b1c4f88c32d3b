import * as z from "zod";
import { CHARS, type Session, STATUSES } from "../../../../core/journal/rows.ts";
import { projectParameters } from "../shared/parameters.ts";
import { ANSWER_CHARS, measureShortest } from "../shared/present.ts";

const NOTES_CHARS = 500;
const OMITTED = "Earlier fixes or commands did not fit. export_sessions has them all.";

const JOURNAL = { toolset: "journal", form: "page" } as const;
const CLOSED = { destructiveHint: false, openWorldHint: false };

export const READS = {
  ...JOURNAL,
  scope: "memory:read",
  annotations: { ...CLOSED, readOnlyHint: true, idempotentHint: true },
} as const;
export const WRITES = {
  ...JOURNAL,
  scope: "memory:write",
  annotations: { ...CLOSED, readOnlyHint: false, idempotentHint: false },
} as const;
export const DELETES = { ...WRITES, annotations: { ...WRITES.annotations, destructiveHint: true } } as const;

export const session_id = z
  .string()
  .min(1)
  .max(CHARS.id)
  .refine((id) => !id.includes("\0"), "it holds a NUL");

const nullable = z.string().nullable();

export const FixFields = z.object({
  id: z.string(),
  session_id: z.string(),
  description: z.string(),
  code_snippet: nullable,
  worked: z.boolean(),
  notes: nullable,
  created_at: z.number(),
  author: z.string(),
});

export const CommandFields = z.object({
  id: z.string(),
  session_id: z.string(),
  command: z.string(),
  output: nullable,
  exit_code: z.number().nullable(),
  ran_at: z.number(),
  author: z.string(),
});

export const SessionFields = z.object({
  id: z.string(),
  title: z.string(),
  description: nullable,
  error_message: nullable,
  error_type: nullable,
  stack_trace: nullable,
  environment: nullable,
  language: nullable,
  framework: nullable,
  tags: z.array(z.string()),
  status: z.enum(STATUSES),
  created_at: z.number().describe("Times are Unix milliseconds."),
  updated_at: z.number(),
  closed_at: z.number().nullable().describe("Set once, when it is first resolved or abandoned."),
  author: z.string(),
  project_id: z.string(),
  signature: nullable.describe("The error in memory that it is about."),
  fixes: z.array(FixFields),
  commands: z.array(CommandFields),
  omitted: z.string().optional(),
});

export function toSessionFields({ chain: _, ...session }: Session): z.infer<typeof SessionFields> {
  return session;
}

/** The session, with as many of its latest fixes and commands as fit in an answer beside `others`. */
export function fitSession(whole: Session, others: object = {}): z.infer<typeof SessionFields> {
  const { fixes, commands, ...session } = toSessionFields(whole);
  let room = ANSWER_CHARS - NOTES_CHARS - measureShortest({ ...session, ...others });
  const takeFitting = <Entry extends object>(entries: Entry[], share: number): Entry[] => {
    const floor = room * (1 - share);
    const latest: Entry[] = [];
    for (const entry of entries.toReversed()) {
      const chars = measureShortest(entry);
      if (room - chars < floor) break;
      room -= chars;
      latest.unshift(entry);
    }
    return latest;
  };
  const shown = { fixes: takeFitting(fixes, commands.length > 0 ? 0.7 : 1), commands: takeFitting(commands, 1) };
  const isWhole = shown.fixes.length + shown.commands.length === fixes.length + commands.length;
  return { ...session, ...shown, omitted: isWhole ? undefined : OMITTED };
}

/** The journal is the whole workspace's, so here these narrow a call and pick nothing by default. */
export const narrowing = projectParameters;
