import * as z from "zod";
import { Failure } from "../failure.ts";
import { type Redactor, redact, redactCode, redactCredentials } from "../redaction/redact.ts";
import { printable, shorten, wellFormed } from "../text/printable.ts";

// The names, limits and millisecond times are debug-recorder-mcp's, so that its users' rows move in and out unchanged.

export const STATUSES = ["open", "resolved", "abandoned"] as const;
export type Status = (typeof STATUSES)[number];

export const CHARS = { id: 128, title: 200, label: 512, tag: 64, short: 4_000, long: 20_000, huge: 100_000 } as const;
export const MAX_TAGS = 50;
export const MAX_PRESETS = 5_000;
/** How many of a session's latest fixes, and commands, are read with it. No answer has room for more. */
export const ENTRIES_READ = 100;

/**
 * Text to be stored. It is redacted, and loses the characters that Postgres refuses. Colours and line ends stay unless
 * something was redacted.
 */
export function storedText(maxChars: number, minChars = 0, redactor: Redactor = redact): z.ZodType<string, string> {
  return z
    .string()
    .min(minChars)
    .max(maxChars)
    .transform((text) => {
      // A colour code or an invisible character in a credential would hide it.
      const plain = printable(text);
      const masked = redactor(plain);
      if (masked !== plain) return shorten(masked, maxChars);
      return plain === text ? text : shorten(redactor(wellFormed(text)), maxChars);
    });
}

/** For a fix or a command, which is redacted less so that it stays usable. */
export function storedCode(maxChars: number, minChars = 0): z.ZodType<string, string> {
  return storedText(maxChars, minChars, redactCode);
}

/** For the name of a member, a project or a preset, which may be an email address. */
export function storedName(maxChars: number): z.ZodType<string, string> {
  return storedText(maxChars, 1, redactCredentials);
}

export const Id = z
  .string()
  .min(1)
  .max(CHARS.id)
  .refine((id) => printable(id) === id, "it holds a control or invisible character");
export const Tags = z.array(storedText(CHARS.tag, 1)).max(MAX_TAGS);

const Time = z.int().min(0).max(8.64e15);
const orNull = (maxChars: number): z.ZodType<string | null> => storedText(maxChars).nullable().default(null);

/** Where a bug showed, and where its cause was, as debug-toolkit has it. */
export const Chain = z.object({
  category: storedText(CHARS.label).optional(),
  files: z.array(storedText(CHARS.short)).max(100).default([]),
  trigger: storedText(CHARS.long).optional(),
  errorFile: storedText(CHARS.short).optional(),
  causeFile: storedText(CHARS.short).optional(),
});
export type Chain = z.infer<typeof Chain>;

// Parsing a row checks its limits and redacts it.

export const SessionRow = z.object({
  id: Id,
  title: storedText(CHARS.title, 1),
  description: orNull(CHARS.long),
  error_message: orNull(CHARS.long),
  error_type: orNull(CHARS.label),
  stack_trace: orNull(CHARS.huge),
  environment: orNull(CHARS.short),
  language: orNull(CHARS.label),
  framework: orNull(CHARS.label),
  tags: Tags.default([]),
  status: z.enum(STATUSES),
  created_at: Time,
  updated_at: Time,
  closed_at: Time.nullable().default(null),
});
export type SessionRow = z.infer<typeof SessionRow>;

export const FixRow = z.object({
  id: Id,
  session_id: Id,
  description: storedCode(CHARS.long, 1),
  code_snippet: storedCode(CHARS.huge).nullable().default(null),
  worked: z.boolean(),
  notes: orNull(CHARS.long),
  created_at: Time,
});
export type FixRow = z.infer<typeof FixRow>;

export const CommandRow = z.object({
  id: Id,
  session_id: Id,
  command: storedCode(CHARS.long, 1),
  output: orNull(CHARS.huge),
  exit_code: z.int().nullable().default(null),
  ran_at: Time,
});
export type CommandRow = z.infer<typeof CommandRow>;

export const PresetRow = z.object({
  name: storedName(CHARS.label),
  query: storedText(CHARS.long, 1),
  language: orNull(CHARS.label),
  framework: orNull(CHARS.label),
  status: z.enum(STATUSES).nullable().default(null),
  limit: z.int().min(1).max(50),
  created_at: Time,
  updated_at: Time,
});
export type PresetRow = z.infer<typeof PresetRow>;

/** `author` is an email address. */
export type Authored<Row> = Row & { author: string };

export interface StoredSession extends Authored<SessionRow> {
  project_id: string;
  /** The error in the project's memory that it is about. */
  signature: string | null;
  chain: Chain | null;
}

export interface Session extends StoredSession {
  fixes: Authored<FixRow>[];
  commands: Authored<CommandRow>[];
}

export function unknownSession(): Failure {
  return new Failure("SESSION_NOT_FOUND", "No session has that id. list_sessions and search_sessions give the ids.");
}
