import * as z from "zod";
import { Chain, CommandRow, FixRow, PresetRow, SessionRow } from "../journal/rows.ts";

// Every format is read into these rows, so there is one way into the journal.

export const SessionLine = SessionRow.extend({ kind: z.literal("session"), chain: Chain.nullable().default(null) });
export const FixLine = FixRow.extend({ kind: z.literal("fix") });
export const CommandLine = CommandRow.extend({ kind: z.literal("command") });
export const PresetLine = PresetRow.extend({ kind: z.literal("preset") });

export const JournalLine = z.discriminatedUnion("kind", [SessionLine, FixLine, CommandLine, PresetLine]);
export type JournalLine = z.infer<typeof JournalLine>;

/** Why a row was left out. It never quotes the row. */
export interface Invalid {
  invalid: string;
}

export const Outcome = z.union([z.enum(["imported", "skipped"]), z.object({ invalid: z.string() })]);
export type Outcome = z.infer<typeof Outcome>;

export function isInvalid(value: object | string): value is Invalid {
  return typeof value === "object" && "invalid" in value;
}

/** Checks and redacts one row. */
export function readRow<Row extends object>(schema: z.ZodType<Row>, value: unknown): Row | Invalid {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  // Parsed again only on failure, since `reportInput` would slow down the valid rows.
  const [issue] = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  return { invalid: issue ? describeIssue(issue) : "it cannot be read" };
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = issue.path.join(".");
  if (!field) return issue.code === "custom" ? issue.message : "it is not a JSON object";
  if (issue.input === undefined && issue.code !== "custom") return `${field} is missing`;
  if (issue.code === "too_big" && typeof issue.input === "string")
    return `${field} has ${issue.input.length} characters, and the limit is ${issue.maximum}`;
  if (issue.code === "too_small" && issue.input === "") return `${field} is empty`;
  return `${field}: ${issue.message.replace(/^Invalid (?:input|option): /, "")}`;
}

export const PLURALS = {
  project: "projects",
  event: "events",
  session: "sessions",
  fix: "fixes",
  command: "commands",
  preset: "presets",
} as const;
export type Kind = keyof typeof PLURALS;

/** `unreadable` is for the lines of a backup that are of no known kind. */
export type Counts = Record<(typeof PLURALS)[Kind] | "unreadable", number>;
export type Tally = Record<"imported" | "skipped" | "invalid", Counts>;

/** A row, or why there is none, and where it stood in its file. */
export interface PositionedRow<Row> {
  position: string;
  kind: Kind | undefined;
  row: Row;
}

export function noCounts(): Counts {
  return { projects: 0, events: 0, sessions: 0, fixes: 0, commands: 0, presets: 0, unreadable: 0 };
}

export function newTally(): Tally {
  return { imported: noCounts(), skipped: noCounts(), invalid: noCounts() };
}

/** Counts a row, and gives the line that reports it if it is bad. */
export function countRow(tally: Tally, row: PositionedRow<unknown>, outcome: Outcome): string | undefined {
  tally[isInvalid(outcome) ? "invalid" : outcome][row.kind ? PLURALS[row.kind] : "unreadable"]++;
  return isInvalid(outcome) ? `${row.position}: ${outcome.invalid}` : undefined;
}
