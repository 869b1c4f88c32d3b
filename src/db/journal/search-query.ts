import { queryTerms } from "../../core/journal/terms.ts";
import { mayBeTypo, respellings } from "../../core/journal/typos.ts";
import { closestSessions, knownTerms, matchingSessions, type Page, type Spellings } from "./search.ts";
import type { Hit } from "./search-hits.ts";
import type { Filter, Journal } from "./sessions.ts";

/** How many sessions are ranked when none has every word. */
export const CLOSEST_WINDOW = 50;
const LEAST_SHARE = 0.3;
/** A query with more unknown words than this is about something else. */
const MAX_TYPOS = 3;
const MAX_RESPELLINGS = 5;

export interface Found {
  /** A lower score is a better one. */
  hits: Hit[];
  /** Each word that no session has, and what was searched for in its place. */
  respelt: Spellings[];
  how: "every word" | "closest" | "closest of many" | "no words";
}

/** Sessions with every word; failing that, with typos mended; failing that, with most words. Each page goes the same way. */
export async function searchSessions(journal: Journal, query: string, filter: Filter, page: Page): Promise<Found> {
  const terms = queryTerms(query);
  if (terms.length === 0) return { hits: [], respelt: [], how: "no words" };

  const withEvery = async (words: Spellings[]): Promise<Hit[] | undefined> => {
    const hits = await matchingSessions(journal, words, filter, page);
    if (hits.length > 0) return hits;
    const isPastTheEnd =
      page.offset > 0 && (await matchingSessions(journal, words, filter, { offset: 0, limit: 1 })).length > 0;
    return isPastTheEnd ? [] : undefined;
  };

  const asTyped = await withEvery(terms.map((term) => [term]));
  if (asTyped) return { hits: asTyped, respelt: [], how: "every word" };

  const suspects = terms.filter(mayBeTypo);
  const isKnownMissing = terms.length === 1 && !Object.values(filter).some(Boolean);
  const known = await knownTerms(journal, isKnownMissing ? [] : suspects, "startOfWord");
  const words = await respell(
    journal,
    terms,
    suspects.filter((term) => !known.has(term)),
  );
  const respelt = words.filter(({ length }) => length > 1);
  const mended = respelt.length > 0 ? await withEvery(words) : undefined;
  if (mended) return { hits: mended, respelt, how: "every word" };

  const likeliest = words.map(([typed, other]) => other ?? typed);
  const closest = terms.length > 1 ? await closestSessions(journal, likeliest, filter, CLOSEST_WINDOW) : [];
  const close = closest.filter(({ score }) => score >= LEAST_SHARE);
  const hits = close
    .slice(page.offset, page.offset + page.limit)
    .map(({ session, score }) => ({ session, score: Math.round((5 - score) * 100) / 100 }));
  return { hits, respelt, how: close.length === CLOSEST_WINDOW ? "closest of many" : "closest" };
}

async function respell(journal: Journal, terms: string[], unknown: string[]): Promise<Spellings[]> {
  const guesses = new Map(unknown.length > MAX_TYPOS ? [] : unknown.map((term) => [term, respellings(term)]));
  const real = await knownTerms(journal, [...guesses.values()].flat(), "anywhere");
  return terms.map((term) => [
    term,
    ...(guesses.get(term) ?? []).filter((guess) => real.has(guess)).slice(0, MAX_RESPELLINGS),
  ]);
}
