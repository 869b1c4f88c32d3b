import * as z from "zod";
import { formatFix } from "../memory/advice.ts";
import type { MemoryEvent } from "../memory/events.ts";
import { formatTimestamp } from "../memory/recollection.ts";
import { shorten } from "../text/printable.ts";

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
      return entry ? { ...entry, author: event.by.email, date: formatTimestamp(event.at) } : [];
    });
}

function describeEvent(event: MemoryEvent): Omit<HistoryEntry, "author" | "date"> | undefined {
  switch (event.type) {
    case "sighted":
      return event.isFromRun
        ? { kind: "run", result: "failed", command: event.reproCommand }
        : {
            kind: "debug_error",
            debug_log_id: event.logId,
            root_cause: shortenText(event.rootCause),
            command: event.reproCommand,
          };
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
      return {
        kind: "session",
        session_id: event.sessionId,
        result: held ? "worked" : failed ? "failed" : "opened",
        ...texts,
      };
    }
    case "observed":
      return {
        kind: "debug_verify",
        result: "verified",
        command: event.fix.command,
        exit_code: 0,
        fix: shortenText(event.fix.diff),
      };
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
      return { kind: event.type };
    default:
      return undefined;
  }
}

function shortenText(text: string | undefined): string | undefined {
  return text && shorten(text, TEXT_CHARS);
}
