import * as z from "zod";
import { Attributed, formatTimestamp } from "../memory/recollection.ts";
import { shorten } from "../text/printable.ts";
import type { HistoryEntry } from "./history.ts";
import type { Session } from "./rows.ts";

const SHOWN = 5;
const TEXT_CHARS = 500;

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
    chain && description ? { text: shorten(description, TEXT_CHARS), author, date: formatTimestamp(updated_at) } : [],
  );
  // A session with no error has no history, so its own list is all that says what was tried.
  const tried = sessions
    .flatMap(({ signature, fixes }) => (signature ? [] : fixes.filter(({ worked }) => !worked)))
    .map(({ description, author, created_at }) => ({
      text: shorten(description, TEXT_CHARS),
      author,
      date: formatTimestamp(created_at),
    }));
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
  return {
    hypotheses: takeLatest(
      [...diagnoses, ...collect("root_cause")].filter(({ text }) => ruledOut.every((wrong) => wrong.text !== text)),
    ),
    ruled_out: takeLatest(ruledOut),
    failed_fixes: takeLatest([...tried, ...collect("failed_fix")]),
    captures: takeLatest([...recorded, ...run]),
  };
}

function takeLatest<Entry extends { date: string }>(entries: Entry[]): Entry[] {
  return entries
    .toSorted((a, b) => a.date.localeCompare(b.date))
    .reverse()
    .slice(0, SHOWN);
}
