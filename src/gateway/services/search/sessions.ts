import { buildGist, scoreLikeness } from "../../../core/errors/likeness.ts";
import { type RecognisedError, recognise } from "../../../core/errors/recognise.ts";
import { Failure } from "../../../core/failure.ts";
import { recogniseSessionError } from "../../../core/journal/events.ts";
import { MAX_PRESETS, type PresetRow, type Session } from "../../../core/journal/rows.ts";
import { listRespellings, mayBeTypo, parseSearchQuery, QUERY_WORDS } from "../../../core/search/query.ts";
import { keepEnds, splitWords } from "../../../core/search/words.ts";
import { countPresets, deletePreset, listPresets, savePreset } from "../../../db/journal/presets.ts";
import type { Filter, Journal } from "../../../db/journal/sessions.ts";
import type { Hit, Page, SessionError, Spellings } from "../../../db/search/sessions.ts";
import * as rows from "../../../db/search/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";

export { FIXES_IN_HIT } from "../../../db/search/sessions.ts";

/** How many sessions are ranked when none has every word. */
export const CLOSEST_WINDOW = 50;
/** Below this score, a row shares only a stray word with the query. */
export const LEAST_SHARE = 0.3;
/** A query with more unknown words than this is about something else. */
const MAX_TYPOS = 3;
const MAX_RESPELLINGS = 5;
/** Each error that is compared must be recognised again, so only this many more are read than were asked for. */
const SPARE_CANDIDATES = 5;

export interface FoundSessions {
  /** A lower score is a better one. */
  hits: Hit[];
  /** Each word that no session has, and what was searched for in its place. */
  respelt: Spellings[];
  how: "every word" | "closest" | "closest of many" | "no words";
}

/** Newest first, and without their fixes. */
export async function listSessions(caller: Caller, filter: Filter, page: Page): Promise<Session[]> {
  return (await rows.listNewestSessions(journalFor(caller), filter, page)).map(({ session }) => session);
}

/**
 * Sessions with every word, or every word of a pasted trace's error; failing that, with typos corrected; failing that,
 * with most of the words. Each page is found in the same way.
 */
export async function searchSessions(caller: Caller, text: string, filter: Filter, page: Page): Promise<FoundSessions> {
  const journal = journalFor(caller);
  const query = parseSearchQuery(text);
  if (query.words.length === 0) return { hits: [], respelt: [], how: "no words" };

  const matchEvery = async (words: Spellings[]): Promise<Hit[] | undefined> => {
    const hits = await rows.matchSessions(journal, words, filter, page);
    if (hits.length > 0) return hits;
    const isPastTheEnd =
      page.offset > 0 && (await rows.matchSessions(journal, words, filter, { offset: 0, limit: 1 })).length > 0;
    return isPastTheEnd ? [] : undefined;
  };

  const errorWords = query.isTrace ? query.errorWords : [];
  for (const words of [query.words, ...errorWords]) {
    const hits = await matchEvery(words.map((word) => [word]));
    if (hits) return { hits, respelt: [], how: "every word" };
  }

  const [typed = query.words] = errorWords;
  const words = await respell(journal, typed, filter);
  const respelt = words.filter(({ length }) => length > 1);
  const corrected = respelt.length > 0 ? await matchEvery(words) : undefined;
  if (corrected) return { hits: corrected, respelt, how: "every word" };

  const likeliest = words.map(([word, other]) => other ?? word);
  const closest = words.length > 1 ? await rows.rankSessions(journal, likeliest, filter, CLOSEST_WINDOW) : [];
  const close = closest.filter(({ score }) => score >= LEAST_SHARE);
  const hits = close
    .slice(page.offset, page.offset + page.limit)
    .map((hit) => ({ ...hit, score: Math.round((5 - hit.score) * 100) / 100 }));
  return { hits, respelt, how: close.length === CLOSEST_WINDOW ? "closest of many" : "closest" };
}

/** For words that have just matched nothing. Each that no session has gets the near spellings that one has. */
async function respell(journal: Journal, words: string[], filter: Filter): Promise<Spellings[]> {
  const suspects = words.filter(mayBeTypo);
  const isKnownMissing = words.length === 1 && !Object.values(filter).some(Boolean);
  const known = await rows.findKnownWords(journal, isKnownMissing ? [] : suspects, "matchStart");
  const unknown = suspects.filter((word) => !known.has(word));
  const guesses = new Map(unknown.length > MAX_TYPOS ? [] : unknown.map((word) => [word, listRespellings(word)]));
  const real = await rows.findKnownWords(journal, [...guesses.values()].flat(), "matchAnywhere");
  const listReal = (word: string): string[] => (guesses.get(word) ?? []).filter((guess) => real.has(guess));
  return words.map((word) => [word, ...listReal(word).slice(0, MAX_RESPELLINGS)]);
}

/**
 * The index only proposes sessions. Whether their errors are similar is decided as for a lookup's `similar`, and a
 * score is that likeness as a share of the error's likeness to itself.
 */
export async function findSimilarSessions(caller: Caller, text: string, filter: Filter, limit: number): Promise<Hit[]> {
  const journal = journalFor(caller);
  const { error, isTrace, words: typed } = parseSearchQuery(text);
  const testWords = splitWords(error.testName ?? "");
  const stated = [error.headline, error.causes.at(-1)?.message, error.testName].join("\n");
  const words = isTrace ? keepEnds(splitWords(stated), QUERY_WORDS) : typed;
  const gist = buildGist(error);
  const highest = scoreLikeness(gist, gist);
  if (words.length === 0 || highest === 0) return [];

  const candidates = await rows.rankSessionErrors(journal, { words, testWords }, filter, limit + SPARE_CANDIDATES);
  const similar = candidates
    .map((session) => {
      const scores = recogniseErrors(session, isTrace).map((other) => scoreLikeness(gist, buildGist(other)));
      return { id: session.id, score: Math.min(Math.max(0, ...scores) / highest, 1) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  return similar.length > 0 ? rows.readScoredSessions(journal, similar.slice(0, limit)) : [];
}

/** A session's trace is read when it has no message, or when the query has a file and a test to compare with it. */
function recogniseErrors(session: SessionError, withTrace: boolean): RecognisedError[] {
  const { error_message, error_type, stack_trace } = session;
  const message = error_message || error_type;
  const inTrace = stack_trace && (withTrace || !error_message) ? recogniseSessionError(session)?.errors : undefined;
  return [...(message ? recognise(message).errors : []), ...(inTrace ?? [])];
}

export async function requirePreset(caller: Caller, name: string): Promise<PresetRow> {
  const [preset] = await listPresets(journalFor(caller), name);
  if (!preset) throw presetNotFound();
  return preset;
}

/** One page, with the number that the workspace has. */
export async function readPresets(caller: Caller, offset: number): Promise<{ count: number; presets: PresetRow[] }> {
  const journal = journalFor(caller);
  const [count, presets] = await Promise.all([countPresets(journal), listPresets(journal, undefined, offset)]);
  return { count, presets };
}

export async function storePreset(caller: Caller, preset: Omit<PresetRow, `${string}_at`>): Promise<PresetRow> {
  const journal = journalFor(caller);
  if ((await countPresets(journal)) >= MAX_PRESETS && (await listPresets(journal, preset.name)).length === 0) {
    throw new Failure("limit_reached", `A workspace can have ${MAX_PRESETS} presets. Remove one first.`);
  }
  await tenantFor(caller).reserveStorage(preset);
  const now = Date.now();
  return savePreset(journal, { ...preset, created_at: now, updated_at: now });
}

export async function removePreset(caller: Caller, name: string): Promise<void> {
  if (!(await deletePreset(journalFor(caller), name))) throw presetNotFound();
}

function presetNotFound(): Failure {
  return new Failure("PRESET_NOT_FOUND", "No preset has that name. list_search_presets gives the names.");
}
