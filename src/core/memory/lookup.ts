import * as z from "zod";
import { type Gist, gistOf, likeness } from "../errors/likeness.ts";
import type { Recognition } from "../errors/recognition.ts";
import { shorten } from "../text/printable.ts";
import { adviceOf } from "./advice.ts";
import { isTrusted, Recollection, RememberedFix, recollect, timestamp } from "./recollection.ts";
import type { ErrorRecord } from "./record.ts";

const MAX_SIMILAR = 3;
const HEADLINE_CHARS = 160;
/** What the fixes of one list may take together. The primary error's own fix is never shortened. */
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
  failed_fixes: Recollection.shape.failed_fixes.optional(),
});

export const Lookup = Recollection.extend({
  similar: z
    .array(Similar)
    .describe(
      "Up to three other errors of the project that are near this one, nearest first. Empty beside a confirmed fix.",
    ),
  other_errors: z.array(OtherError).optional().describe("What memory holds on each further failure in the text."),
});
export type Lookup = z.infer<typeof Lookup>;

export interface Query {
  signature: string;
  gist: Gist;
  others: { signature: string; headline: string; test: string | undefined }[];
}

export interface MemoryReader {
  record(signature: string): ErrorRecord | undefined;
  /** A few stored errors that share words with this one, among them the nearest. */
  candidates(gist: Gist): { signature: string; gist: Gist }[];
  answer(logId: string): PreviousAnswer | undefined;
}

export interface PreviousAnswer {
  rootCause: string | undefined;
  fixes: string[];
}

export const EMPTY_MEMORY: MemoryReader = { record: () => undefined, candidates: () => [], answer: () => undefined };

export function queryOf([primary, ...others]: Recognition["errors"]): Query {
  return {
    signature: primary.signature,
    gist: gistOf(primary),
    others: others.map(({ signature, headline, testName }) => ({ signature, headline, test: testName })),
  };
}

export function lookUp(query: Query, memory: MemoryReader, now: number): Lookup {
  const record = memory.record(query.signature);
  return {
    ...recollect(record, now),
    similar: isTrusted(record, now) ? [] : similarTo(query, memory, now),
    other_errors: query.others.length > 0 ? othersOf(query, memory, now) : undefined,
  };
}

export interface Neighbour {
  signature: string;
  file: string | undefined;
  record: ErrorRecord;
}

/** The `most` other stored errors that are nearest to this one, nearest first. */
export function nearTo(
  query: Pick<Query, "signature" | "gist">,
  memory: MemoryReader,
  now: number,
  most: number,
): Neighbour[] {
  const scored = memory
    .candidates(query.gist)
    .map(({ signature, gist }) => ({ signature, file: gist.file, score: likeness(query.gist, gist) }))
    .filter(({ signature, score }) => score > 0 && signature !== query.signature)
    .sort((a, b) => b.score - a.score);
  // A record only breaks a tie, so those of the rest are not read.
  const least = scored[most - 1]?.score ?? 0;
  return scored
    .flatMap((candidate) => {
      const record = candidate.score >= least && memory.record(candidate.signature);
      return record ? [{ ...candidate, record, helps: Number(isTrusted(record, now)) }] : [];
    })
    .sort((a, b) => b.score - a.score || b.helps - a.helps || b.record.lastSeenAt - a.record.lastSeenAt)
    .slice(0, most);
}

function similarTo(query: Query, memory: MemoryReader, now: number): Lookup["similar"] {
  const entries = nearTo(query, memory, now, MAX_SIMILAR).map(({ record, file }) => {
    const { state, seen_count, fix } = recollect(record, now);
    const headline = shorten(record.headline, HEADLINE_CHARS);
    return {
      headline,
      file,
      author: record.firstSeenBy.email,
      date: timestamp(record.firstSeenAt),
      state,
      seen_count,
      fix,
    };
  });
  return withShortFixes(entries, FIX_CHARS.similar);
}

function othersOf({ others }: Query, memory: MemoryReader, now: number): Lookup["other_errors"] {
  const entries = others.map(({ signature, headline, test }) => {
    const { state, seen_count, fix, failed_fixes } = recollect(memory.record(signature), now);
    return {
      headline: shorten(headline, HEADLINE_CHARS),
      test: test && shorten(test, HEADLINE_CHARS),
      state,
      seen_count,
      fix,
      failed_fixes: failed_fixes.length > 0 ? failed_fixes.slice(0, 1) : undefined,
    };
  });
  return withShortFixes(entries, FIX_CHARS.others);
}

function withShortFixes<Entry extends Pick<Recollection, "fix">>(entries: Entry[], budget: number): Entry[] {
  const share = Math.floor(budget / entries.filter(({ fix }) => fix).length);
  return entries.map((entry) => {
    if (!entry.fix) return entry;
    const text = adviceOf(entry.fix);
    return {
      ...entry,
      fix: { ...entry.fix, text: shorten(text, share), diff: undefined, shortened: text.length > share || undefined },
    };
  });
}
