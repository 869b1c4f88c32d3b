import * as z from "zod";
import { describeHistory, History, type LatestRun } from "../ci/history.ts";
import { type Gist, scoreLikeness } from "../errors/likeness.ts";
import type { Recognition } from "../errors/recognition.ts";
import { isWeak } from "../errors/signature/sign.ts";
import { shorten } from "../text/printable.ts";
import { findPatch, formatFix } from "./advice.ts";
import { type ErrorKey, isSameTest, toErrorKey } from "./error-key.ts";
import type { Sighted } from "./events.ts";
import { asShortText, type FoundFix, fitToCheckout } from "./fit.ts";
import {
  formatTimestamp,
  isTrusted,
  listRecentFailures,
  mayOffer,
  Recollection,
  RememberedFix,
  recollect,
} from "./recollection.ts";
import type { ErrorRecord } from "./record.ts";
import { allFixes, fixState, type StoredFix } from "./stored-fixes.ts";

const MAX_SIMILAR = 3;
const HEADLINE_CHARS = 160;
/** The most characters for all the fixes of one list. The primary error's own fix is never shortened. */
const FIX_CHARS = { similar: 1_800, others: 3_000 };

const brief = {
  headline: z.string(),
  state: Recollection.shape.state,
  seen_count: z.number(),
  fix: RememberedFix.optional(),
};

const Similar = z.object({ ...brief, file: z.string().optional(), author: z.string(), date: z.string() });
const OtherError = z.object({
  ...brief,
  test: z.string().optional(),
  /** How many it has beside `fix`. A lookup of that failure alone gives the one that fits the checkout. */
  more_fixes: z.number().optional(),
  failed_fixes: Recollection.shape.failed_fixes.optional(),
  history: History.pick({ status: true, summary: true }).optional(),
});

export const Lookup = Recollection.extend({
  signature: z.string().describe("Names the error in memory."),
  weak: z.boolean().optional().describe("The text would not tell two bugs apart, so it is matched to no error."),
  history: History.optional().describe(
    "What CI has seen of it: `failing` on the default branch since `commit`, `flaky` (`failed` of `runs` on one tree), `fixed` there since `commit`, only `seen`, or `new`. Absent where CI reports nothing, and for a weak text.",
  ),
  similar: z
    .array(Similar)
    .describe(
      "Up to three other errors of the project that are near this one, nearest first. Empty beside a confirmed fix.",
    ),
  other_errors: z.array(OtherError).optional().describe("What memory holds on each further failure in the text."),
});
export type Lookup = z.infer<typeof Lookup>;

export interface Query extends ErrorKey {
  gist: Gist;
  others: (ErrorKey & { headline: string; test: string | undefined })[];
}

export interface MemoryReader {
  record(signature: string): ErrorRecord | undefined;
  /** A few stored errors that share words with this one, among them the nearest. */
  candidates(gist: Gist): { signature: string; gist: Gist }[];
  /** The stored failures of the test with this identity. */
  listTestFailures(test: string): { signature: string; gist: Gist }[];
  answer(logId: string): PreviousAnswer | undefined;
  /** Undefined where CI reports nothing. */
  readLatestRun(): LatestRun | undefined;
}

export interface PreviousAnswer {
  rootCause: string | undefined;
  fixes: string[];
}

export const EMPTY_MEMORY: MemoryReader = {
  record: () => undefined,
  candidates: () => [],
  listTestFailures: () => [],
  answer: () => undefined,
  readLatestRun: () => undefined,
};

export function buildQuery([primary, ...others]: Recognition["errors"]): Query {
  return {
    ...toErrorKey(primary),
    others: others.map((error) => ({ ...toErrorKey(error), headline: error.headline, test: error.testName })),
  };
}

/** The record of the same error, and the signature that it is or would be stored under. A weak signature matches none. */
export function findRecord(key: ErrorKey, memory: MemoryReader): { signature: string; record?: ErrorRecord } {
  if (isWeak(key.signature)) return { signature: key.signature };
  const own = { signature: key.signature, record: memory.record(key.signature) };
  if (own.record?.fix) return own;
  const sameTest = findSameTest(key, memory).map((signature) => ({ signature, record: memory.record(signature) }));
  const found = [own, ...sameTest];
  return found.find(({ record }) => record?.fix) ?? found.find(({ record }) => record) ?? own;
}

/**
 * The signatures under which this failure of a test is stored. Truncated output can match two different failures of one
 * test, and then counts as neither.
 */
export function findSameTest(key: ErrorKey, memory: MemoryReader): string[] {
  const { gist } = key;
  if (gist?.identity === undefined) return [];
  // Where `tail` cut the test's name off, its failing line is among the words that find candidates.
  const candidates = gist.test ? memory.listTestFailures(gist.test) : memory.candidates(gist);
  const alike = candidates.filter((stored) => isSameTest(key, stored));
  const isOneFailure = alike.every((one) => alike.every((other) => one === other || isSameTest(one, other)));
  return isOneFailure ? alike.map(({ signature }) => signature) : [];
}

/** The record that holds an error's runs in CI. Its fix may be under another signature of the same failure. */
export function findTested(key: ErrorKey, memory: MemoryReader, found = findRecord(key, memory)): typeof found {
  if (!found.record || found.record.ci) return found;
  const others = findSameTest(key, memory).filter((signature) => signature !== found.signature);
  const records = others.map((signature) => ({ signature, record: memory.record(signature) }));
  return records.find(({ record }) => record?.ci) ?? found;
}

type ReadHistory = (key: ErrorKey, found: ReturnType<typeof findRecord>) => History | undefined;

function createHistoryReader(memory: MemoryReader, now: number): ReadHistory {
  const latest = memory.readLatestRun();
  return (key, found) => {
    if (!latest || isWeak(key.signature)) return undefined;
    const history = describeHistory(findTested(key, memory, found).record?.ci, latest, now);
    // A fix that CI learned names the commits to pick up, and only to a checkout that may lack them.
    const isLearned = history?.status === "fixed" && allFixes(found.record).some(({ ci }) => ci?.isDefault);
    return isLearned ? { ...history, summary: takeFirstSentence(history.summary) } : history;
  };
}

function takeFirstSentence(text: string): string {
  return text.replace(/(?<=\.) .*/, "");
}

/** Its `other_fixes` are whole and in memory's order, until `fitToCheckout`. */
export function lookUp(query: Query, memory: MemoryReader, now: number): Lookup {
  const { signature, record } = findRecord(query, memory);
  const readHistory = createHistoryReader(memory, now);
  // What is stored under a weak signature may be another bug, so it is listed as similar.
  const itself = record && signature;
  return {
    ...recollect(record, now),
    signature,
    weak: isWeak(signature) || undefined,
    history: readHistory(query, { signature, record }),
    similar: isTrusted(record, now) ? [] : listSimilar({ signature: itself, gist: query.gist }, memory, now),
    other_errors: query.others.length > 0 ? lookUpOthers(query, memory, readHistory, now) : undefined,
  };
}

/** A lookup from before a run in CI was recorded, with whatever that run has settled about each failure. */
export function withNewerHistory(before: Lookup | undefined, after: Lookup): Lookup {
  if (!before) return after;
  // That CI has now seen it, in this very run, is no news.
  const choose = <Told extends Pick<History, "status">>(old?: Told, now?: Told): Told | undefined =>
    now?.status === "seen" ? old : now;
  const other_errors = before.other_errors?.map((other, at) => {
    return { ...other, history: choose(other.history, after.other_errors?.[at]?.history) };
  });
  return { ...before, history: choose(before.history, after.history), other_errors };
}

export interface Neighbour {
  signature: string;
  file: string | undefined;
  record: ErrorRecord;
}

/** `signature` is that of the error itself, if memory holds it. */
interface Near {
  signature: string | undefined;
  gist: Gist;
}

/** The `most` other stored errors that are nearest to this one, nearest first. */
export function findNeighbours(query: Near, memory: MemoryReader, now: number, most: number): Neighbour[] {
  const scored = memory
    .candidates(query.gist)
    .map(({ signature, gist }) => ({ signature, file: gist.file, score: scoreLikeness(query.gist, gist) }))
    .filter(({ signature, score }) => score > 0 && signature !== query.signature)
    .sort((a, b) => b.score - a.score);
  // Records are needed only to break ties, so those of candidates that score too low are not read.
  const least = scored[most - 1]?.score ?? 0;
  return scored
    .flatMap((candidate) => {
      const record = candidate.score >= least && memory.record(candidate.signature);
      return record ? [{ ...candidate, record, helps: Number(isTrusted(record, now)) }] : [];
    })
    .sort((a, b) => b.score - a.score || b.helps - a.helps || b.record.lastSeenAt - a.record.lastSeenAt)
    .slice(0, most);
}

function listSimilar(query: Near, memory: MemoryReader, now: number): Lookup["similar"] {
  const entries = findNeighbours(query, memory, now, MAX_SIMILAR).map(({ record, file }) => {
    const { state, seen_count, fix } = recollect(record, now);
    const headline = shorten(record.headline, HEADLINE_CHARS);
    const [author, date] = [record.firstSeenBy.email, formatTimestamp(record.firstSeenAt)];
    return { headline, file: record.file ?? file, author, date, state, seen_count, fix };
  });
  return withShortFixes(entries, FIX_CHARS.similar);
}

function lookUpOthers(
  { others }: Query,
  memory: MemoryReader,
  readHistory: ReadHistory,
  now: number,
): Lookup["other_errors"] {
  const entries = others.map((other) => {
    const { headline, test } = other;
    const found = findRecord(other, memory);
    const { state, seen_count, fix, other_fixes, failed_fixes } = recollect(found.record, now);
    const history = readHistory(other, found);
    return {
      headline: shorten(headline, HEADLINE_CHARS),
      test: test && shorten(test, HEADLINE_CHARS),
      state,
      seen_count,
      fix,
      more_fixes: other_fixes?.length,
      failed_fixes: failed_fixes.length > 0 ? failed_fixes.slice(0, 1) : undefined,
      // A text can have twenty failures, so each gets only the first sentence.
      history: history && { status: history.status, summary: takeFirstSentence(history.summary) },
    };
  });
  return withShortFixes(entries, FIX_CHARS.others);
}

function withShortFixes<Entry extends Pick<Recollection, "fix">>(entries: Entry[], budget: number): Entry[] {
  const share = Math.floor(budget / entries.filter(({ fix }) => fix).length);
  return entries.map((entry) => (entry.fix ? { ...entry, fix: asShortText(entry.fix, share) } : entry));
}

/** What memory gives an analysis: a lookup's answer, and facts that a lookup does not show. */
export interface Recall {
  memory: Lookup;
  /** The stored fixes that may be recommended to a checkout that lacks them. */
  offerable: StoredFix[];
  /** Fixes that failed this week, and stored ones that are in doubt. */
  avoid: string[];
  wrongCauses: string[];
  previous: PreviousAnswer | undefined;
}

/** The same, for one checkout. */
export interface FittedRecall extends Recall {
  /** The leading fix, when it may be recommended here. */
  trusted: StoredFix | undefined;
}

export function recall(query: Query, reader: MemoryReader, now: number): Recall {
  const { record } = findRecord(query, reader);
  const fixes = allFixes(record);
  const offerable = fixes.filter((fix) => record && mayOffer(fix, record, now));
  const demoted = fixes.filter((fix) => !offerable.includes(fix) && fixState(fix) !== "confirmed");
  return {
    memory: lookUp(query, reader, now),
    offerable,
    avoid: [...demoted.map(formatFix), ...(record ? listRecentFailures(record, now) : []).map(({ text }) => text)],
    wrongCauses: record?.ruledOut?.map(({ text }) => text) ?? [],
    previous: record?.lastLogId === undefined ? undefined : reader.answer(record.lastLogId),
  };
}

/** A fix that is in the checkout already is no answer to the error. */
export function fitRecall(known: Recall, found: FoundFix[]): FittedRecall {
  const memory = fitToCheckout(known.memory, found);
  const lead = known.offerable.find((fix) => memory.fix && formatFix(fix) === formatFix(memory.fix));
  const applied = known.offerable.filter((fix) => fix.kind === "code" && findPresence(found, fix) === "present");
  const trusted = lead && !applied.includes(lead) ? lead : undefined;
  return { ...known, memory, trusted, avoid: [...applied.map(formatFix), ...known.avoid] };
}

/** Whether the checkout has each fix that it looked for, as a sighting stores it. */
export function listFixPresences(fixes: StoredFix[], found: FoundFix[]): NonNullable<Sighted["presences"]> {
  return fixes.flatMap((fix) => {
    const presence = findPresence(found, fix);
    return presence ? { fixAt: fix.at, presence } : [];
  });
}

function findPresence(found: FoundFix[], fix: StoredFix): Sighted["presence"] {
  return found.find(({ patch }) => patch === findPatch(fix))?.presence.presence;
}
