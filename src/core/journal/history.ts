import * as z from "zod";
import { formatFix } from "../memory/advice.ts";
import type { MemoryEvent } from "../memory/events.ts";
import { Attributed, attribute, formatTimestamp } from "../memory/recollection.ts";
import { shorten } from "../text/printable.ts";
import type { Session } from "./rows.ts";

const TEXT_CHARS = 500;

export const HistoryEntry = z.object({
  kind: z.enum([
    "debug_error",
    "debug_investigate",
    "debug_verify",
    "report_outcome",
    "run",
    "session",
    "watched",
    "retracted",
    "restored",
    "corrected",
    "judged",
  ]),
  author: z.string(),
  date: z.string(),
  /** A verdict, an outcome, or whether a fix worked. */
  result: z.string().optional(),
  root_cause: z.string().optional(),
  fix: z.string().optional(),
  failed_fix: z.string().optional(),
  wrong_cause: z.string().optional(),
  command: z.string().optional(),
  exit_code: z.number().optional(),
  debug_log_id: z.string().optional(),
  session_id: z.string().optional(),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

/** One error's events as people read them, oldest first. */
export function buildHistory(events: MemoryEvent[]): HistoryEntry[] {
  return events
    .toSorted((a, b) => a.at - b.at)
    .flatMap((event) => {
      const entry = describeEvent(event);
      return entry ? { ...entry, ...attribute(event) } : [];
    });
}

function describeEvent(event: MemoryEvent): Omit<HistoryEntry, "author" | "date"> | undefined {
  switch (event.type) {
    case "sighted": {
      const { logId, rootCause, reproCommand: command } = event;
      if (event.isFromRun) return { kind: "run", result: "failed", command };
      return { kind: "debug_error", debug_log_id: logId, root_cause: shortenText(rootCause), command };
    }
    case "reported":
    case "journaled": {
      const { held, failed, wrongCause } = event.lesson ?? {};
      const texts = {
        fix: shortenText(held && formatFix(held)),
        failed_fix: shortenText(failed),
        wrong_cause: shortenText(wrongCause),
      };
      if (event.type === "reported")
        return { kind: "report_outcome", debug_log_id: event.logId, result: event.report.result, ...texts };
      const result = held ? "worked" : failed ? "failed" : "opened";
      return { kind: "session", session_id: event.sessionId, result, ...texts };
    }
    case "observed": {
      const { command, diff } = event.fix;
      return { kind: "debug_verify", result: "verified", command, exit_code: 0, fix: shortenText(diff) };
    }
    case "noted": {
      const { tool, verdict, rootCause, command, exitCode } = event.activity;
      return { kind: tool, result: verdict, root_cause: shortenText(rootCause), command, exit_code: exitCode };
    }
    case "corrected":
      return { kind: event.type, fix: shortenText(formatFix(event.fix)) };
    case "judged":
      return { kind: event.type, result: event.held ? "worked" : "failed" };
    case "watched":
    case "retracted":
    case "restored":
      return { kind: event.type };
    default:
      return undefined;
  }
}

function shortenText(text: string | undefined): string | undefined {
  return text && shorten(text, TEXT_CHARS);
}

const SHOWN = 5;

const Capture = z.object({
  command: z.string(),
  exit_code: z.number().optional(),
  result: z.string().optional(),
  output: z.string().optional(),
  author: z.string(),
  date: z.string(),
});

export const Overview = z.object({
  hypotheses: z.array(Attributed).describe("Causes that were given and still stand, newest first."),
  ruled_out: z.array(Attributed).describe("Causes that somebody found to be wrong."),
  failed_fixes: z.array(Attributed),
  captures: z.array(Capture).describe("The latest commands that were recorded, watched or verified."),
});

export function buildOverview(history: HistoryEntry[], sessions: Session[]): z.infer<typeof Overview> {
  const collect = (field: "root_cause" | "wrong_cause" | "failed_fix"): z.infer<typeof Attributed>[] => {
    const texts = history.flatMap(({ [field]: text, author, date }) => (text ? { text, author, date } : []));
    return [...new Map(texts.map((each) => [each.text, each])).values()];
  };
  const ruledOut = collect("wrong_cause");
  const diagnoses = sessions.flatMap(({ chain, description, author, updated_at }) =>
    chain && description ? toAttributed(description, author, updated_at) : [],
  );
  // A session with no error has no history, so its own list is all that says what was tried.
  const tried = sessions
    .flatMap(({ signature, fixes }) => (signature ? [] : fixes.filter(({ worked }) => !worked)))
    .map(({ description, author, created_at }) => toAttributed(description, author, created_at));
  const recorded = sessions.flatMap(({ commands }) =>
    commands.map(({ command, exit_code, output, author, ran_at }) => ({
      command: shorten(command, TEXT_CHARS),
      exit_code: exit_code ?? undefined,
      output: output?.slice(-TEXT_CHARS),
      author,
      date: formatTimestamp(ran_at),
    })),
  );
  const run = history.flatMap(({ command, exit_code, result, author, date }) =>
    command && result ? { command, exit_code, result, author, date } : [],
  );
  const causes = [...diagnoses, ...collect("root_cause")];
  return {
    hypotheses: takeLatest(causes.filter(({ text }) => ruledOut.every((wrong) => wrong.text !== text))),
    ruled_out: takeLatest(ruledOut),
    failed_fixes: takeLatest([...tried, ...collect("failed_fix")]),
    captures: takeLatest([...recorded, ...run]),
  };
}

function toAttributed(text: string, author: string, at: number): z.infer<typeof Attributed> {
  return { text: shorten(text, TEXT_CHARS), author, date: formatTimestamp(at) };
}

function takeLatest<Entry extends { date: string }>(entries: Entry[]): Entry[] {
  const oldestFirst = entries.toSorted((a, b) => a.date.localeCompare(b.date));
  return oldestFirst.reverse().slice(0, SHOWN);
}
