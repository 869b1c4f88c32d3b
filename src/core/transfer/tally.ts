import { isInvalid, type Outcome } from "./rows.ts";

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
export function countRow(
  tally: Tally,
  { position, kind }: PositionedRow<unknown>,
  outcome: Outcome,
): string | undefined {
  tally[isInvalid(outcome) ? "invalid" : outcome][kind ? PLURALS[kind] : "unreadable"]++;
  return isInvalid(outcome) ? `${position}: ${outcome.invalid}` : undefined;
}
