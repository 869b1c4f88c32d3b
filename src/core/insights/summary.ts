import { type ErrorRecord, getMemoryState, type MemoryState } from "../memory/record.ts";
import { printable, shorten } from "../text/printable.ts";

const CHARS = 300;
const LAST_DATE = 8.64e15;

/** The parts of an error's record that a list shows. It names no user. */
export interface Summary {
  signature: string;
  state: MemoryState;
  headline: string;
  file: string | null;
  seenCount: number;
  /** How many of those times were in CI. */
  ciCount?: number | undefined;
  firstSeenAt: number | null;
  lastSeenAt: number;
  fixAt: number | null;
}

/** Blank for an error that is gone. Values are clamped, since a summary that Postgres refused would block its event. */
export function buildSummary(
  signature: string,
  record: ErrorRecord | undefined,
  namedFile: string | undefined,
): Summary {
  const file = record && (record.file ?? namedFile);
  return {
    signature,
    state: getMemoryState(record),
    headline: shortenText(record?.headline ?? ""),
    file: file ? shortenText(file) : null,
    seenCount: record?.seenCount ?? 0,
    ciCount: record?.ci?.failures,
    firstSeenAt: record ? clampTime(record.firstSeenAt) : null,
    lastSeenAt: clampTime(record?.lastSeenAt ?? 0),
    fixAt: record?.fix ? clampTime(record.fix.at) : null,
  };
}

function shortenText(text: string): string {
  return shorten(printable(text), CHARS);
}

function clampTime(at: number): number {
  return Math.min(Math.max(Math.floor(at), 0), LAST_DATE);
}
