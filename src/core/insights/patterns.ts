import * as z from "zod";
import { percent } from "../journal/stats.ts";
import type { MemoryEvent, Sighted } from "../memory/events.ts";
import { formatTimestamp } from "../memory/recollection.ts";
import { type Brief, MEMORY_STATES } from "../memory/record.ts";
import { isFromPack } from "../transfer/toolkit.ts";

export const RECURRING = 3;
const HOT = { share: 0.15, count: 3, errors: 2 };
const CLUSTER = { ms: 2 * 60 * 60 * 1000, errors: 3 };
const OF_EACH_TYPE = 5;

const PATTERN_TYPES = ["regression", "recurring_error", "hot_file", "error_cluster"] as const;

export const Pattern = z.object({
  type: z.enum(PATTERN_TYPES),
  /** How many times it occurred. For a cluster, how many different errors it has. */
  count: z.number(),
  /** How many different errors it has. `error` and `state` are those of the last to occur. */
  errors: z.number(),
  error: z.string().optional(),
  errorType: z.string().optional(),
  file: z.string().optional(),
  state: z.enum(MEMORY_STATES).optional(),
  percent: z.number().optional(),
  from: z.string(),
  to: z.string(),
});
export type Pattern = z.infer<typeof Pattern>;

/** With its errors, the most frequent first. `count` is how often each occurred within the pattern. */
export type DetectedPattern = Pattern & { members: (Brief & { count: number })[] };

export const Telemetry = z.object({
  since: z.string().optional(),
  encounters: z.number(),
  errors: z.number(),
  fixRate: z.number(),
  answers: z.number(),
  memoryHitRate: z.number(),
  topErrors: z.array(z.object({ error: z.string(), count: z.number(), state: z.enum(MEMORY_STATES) })),
});

/**
 * One occurrence of an error: a sighting, or a session or proof with no occurrence in the two hours before it. CI meets
 * one breakage in every run until it is mended, so its sighting counts only as an error's first occurrence.
 */
interface Encounter extends Brief {
  at: number;
  /** It came from a pack, whose entries all have the time of the export. */
  isUndated: boolean;
}

/** Oldest first. An error that memory no longer holds has no brief, and is left out. */
export function listEncounters(events: MemoryEvent[], briefs: Brief[]): Encounter[] {
  const known = new Map(briefs.map((brief) => [brief.signature, brief]));
  const lastMet = new Map<string, number>();
  return events
    .toSorted((a, b) => a.at - b.at)
    .flatMap((event) => {
      const { signature, at } = event;
      const opens = event.type === "observed" || (event.type === "journaled" && event.entryId === "");
      const isNew = at - (lastMet.get(signature) ?? Number.NEGATIVE_INFINITY) > CLUSTER.ms;
      const brief = known.get(signature);
      const isSighting = event.type === "sighted" && !(isFromCi(event) && lastMet.has(signature));
      if (!brief || !(isSighting || (opens && isNew))) return [];
      lastMet.set(signature, at);
      return { ...brief, at, isUndated: event.type === "journaled" && isFromPack(event.sessionId) };
    });
}

/** Of the runs that count as no return, only CI's name no checkout. */
function isFromCi({ isFromRun, isNoReturn, witness }: Sighted): boolean {
  return !!isFromRun && !!isNoReturn && !witness?.checkout;
}

export function detectPatterns(encounters: Encounter[]): DetectedPattern[] {
  const withFile = encounters.filter(({ file }) => file);
  const regressions = groupEncounters(encounters, ({ signature }) => signature)
    .filter(([first]) => first.hasRegressed)
    .map((group) => buildPattern("regression", group, { ...describeLatest(group), file: group[0].file }));
  const getPlace = ({ headline, file }: Encounter): string =>
    JSON.stringify([file ? parseErrorType(headline) : headline, file]);
  const recurring = groupEncounters(encounters, getPlace)
    .filter(({ length }) => length >= RECURRING)
    .map((group) => {
      const [{ headline, file }] = group;
      const details = { errorType: parseErrorType(headline), file, ...describeLatest(group) };
      return buildPattern("recurring_error", group, details);
    });
  const hot = groupEncounters(withFile, ({ file = "" }) => file)
    .filter((group) => group.length >= Math.max(HOT.count, HOT.share * encounters.length))
    .filter((group) => countErrors(group) >= HOT.errors)
    .map((group) =>
      buildPattern("hot_file", group, { file: group[0].file, percent: percent(group.length, encounters.length) }),
    );
  const bursts = findBursts(encounters.filter(({ isUndated }) => !isUndated));
  const clusters = bursts.map((burst) => buildPattern("error_cluster", burst, { count: countErrors(burst) }));
  return [regressions, recurring, hot, clusters.reverse()].flatMap((patterns) => patterns.slice(0, OF_EACH_TYPE));
}

export function buildTelemetry(events: MemoryEvent[], encounters: Encounter[]): z.infer<typeof Telemetry> {
  const errors = groupEncounters(encounters, ({ signature }) => signature);
  const answers = events.flatMap((event) => (event.type === "sighted" && !event.isFromRun ? event.engine : []));
  return {
    since: encounters[0] && formatTimestamp(encounters[0].at),
    encounters: encounters.length,
    errors: errors.length,
    fixRate: percent(errors.filter(([{ state }]) => state === "confirmed").length, errors.length),
    answers: answers.length,
    memoryHitRate: percent(answers.filter((engine) => engine === "memory").length, answers.length),
    topErrors: errors.slice(0, OF_EACH_TYPE).map((group) => ({ ...describeLatest(group), count: group.length })),
  };
}

type Group = [Encounter, ...Encounter[]];

/** The largest first. */
function groupEncounters(encounters: Encounter[], getKey: (encounter: Encounter) => string): Group[] {
  const groups = new Map<string, Group>();
  for (const encounter of encounters) {
    const key = getKey(encounter);
    if (!groups.get(key)?.push(encounter)) groups.set(key, [encounter]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

/** Stretches of two hours, none overlapping, in each of which several different errors were met. */
function findBursts(encounters: Encounter[]): Group[] {
  const bursts: Group[] = [];
  let end = 0;
  for (const [start, first] of encounters.entries()) {
    if (first.at <= (bursts.at(-1)?.at(-1)?.at ?? -1)) continue;
    while ((encounters[end]?.at ?? Number.POSITIVE_INFINITY) <= first.at + CLUSTER.ms) end++;
    const burst: Group = [first, ...encounters.slice(start + 1, end)];
    if (countErrors(burst) >= CLUSTER.errors) bursts.push(burst);
  }
  return bursts;
}

function buildPattern(type: Pattern["type"], group: Group, details: Partial<Pattern>): DetectedPattern {
  const [first, last = first] = [group[0], group.at(-1)];
  const members = groupEncounters(group, ({ signature }) => signature).map((own) => ({ ...own[0], count: own.length }));
  const span = { from: formatTimestamp(first.at), to: formatTimestamp(last.at) };
  return { type, count: group.length, errors: members.length, ...details, ...span, members };
}

function describeLatest(group: Group): { error: string; state: Brief["state"] } {
  const { headline, state } = group.at(-1) ?? group[0];
  return { error: headline, state };
}

function countErrors(encounters: Encounter[]): number {
  return new Set(encounters.map(({ signature }) => signature)).size;
}

/** A headline starts with its error's type, if it has one. */
function parseErrorType(headline: string): string {
  return /^(\S+?)(?:: |$)/.exec(headline)?.[1] ?? headline;
}

// These are our own words. They point at a pattern by its number, and never quote its stored text.

const BY_TYPE: Record<Pattern["type"], string> = {
  regression: "A stored fix is in doubt. Add a test that fails on the error, and prove the next fix with debug_verify.",
  recurring_error:
    "The same kind of error keeps coming from one place. Look for one cause behind them all, and guard it with a test.",
  hot_file: "Many different errors come from this file. Give it tests before the next change, or split it.",
  error_cluster:
    "Several errors appeared within two hours. Look at what was merged, upgraded or reconfigured just before.",
};

const BY_ERROR: [RegExp, string][] = [
  [
    /of (?:undefined|null)|NoneType|NullPointer|NullReference|nil pointer|Option::unwrap/,
    "Missing values keep getting through. Check them where they enter, and turn on the compiler's or type checker's null checks.",
  ],
  [
    /Cannot find (?:module|package)|No module named|MODULE_NOT_FOUND/,
    "Imports keep failing. Commit the lockfile, and install from it after each pull.",
  ],
  [
    /ECONNREFUSED|ETIMEDOUT|[Cc]onnection refused|timed out/,
    "A service keeps being out of reach. Have the dev and test scripts start it, and wait until it is ready.",
  ],
  [/ReferenceError|NameError|SyntaxError/, "A linter would catch these before they run. Run one on save and in CI."],
  [
    /KeyError|JSON|ValidationError/,
    "Data keeps arriving in a shape that the code does not expect. Parse it against a schema where it enters.",
  ],
];

interface Suggestion {
  /** Positions in the list of patterns, from 1. */
  patterns: number[];
  text: string;
}

export function buildSuggestions(patterns: Pattern[]): Suggestion[] {
  const texts = patterns.map(
    ({ type, error = "" }) =>
      (type === "recurring_error" && BY_ERROR.find(([sign]) => sign.test(error))?.[1]) || BY_TYPE[type],
  );
  const listPositions = (text: string): number[] => texts.flatMap((each, at) => (each === text ? at + 1 : []));
  return [...new Set(texts)].map((text) => ({ patterns: listPositions(text), text }));
}
