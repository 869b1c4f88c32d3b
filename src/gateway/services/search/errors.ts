import { ignoreFailure } from "../../../core/failure.ts";
import { type LimitUsage, toDayNumber } from "../../../core/limits.ts";
import type { StoredFix } from "../../../core/memory/stored-fixes.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { MESSAGE_WORDS, parseSearchQuery } from "../../../core/search/query.ts";
import { isNumber, limitWords, splitWords } from "../../../core/search/words.ts";
import {
  type DayCounts,
  type ListedError,
  type Listing,
  listErrors,
  rankErrors,
  readDailyCounts,
} from "../../../db/errors/list.ts";
import { listSummarisedProjects } from "../../../db/errors/summaries.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { listProjects } from "../projects/projects.ts";

export { type ListedError, type ListPlace, TREND_DAYS } from "../../../db/errors/list.ts";
export type { DayCounts };

const SWEEPS_PER_PAGE = 25;
const PASTED_WORDS = 2_000;
/** Not all of them, since a long headline ends in a word that is cut. */
const QUOTED_SHARE = 0.9;

export interface Survey {
  projects: ProjectRef[];
  standings: LimitUsage[];
  /** False while errors that an earlier release stored are still on their way to the lists. */
  isComplete: boolean;
}

/** Call it before reading a list of errors, since it starts the backfill of each project that has had none. */
export async function surveyProjects(caller: Caller): Promise<Survey> {
  const tenant = tenantFor(caller);
  const [projects, { standings }, summarised] = await Promise.all([
    listProjects(caller),
    tenant.gate((gate) => gate.readProjectsAndUsage()),
    listSummarisedProjects(journalFor(caller)),
  ]);
  const behind = projects.filter(({ id }) => !summarised.has(id));
  const ended = await Promise.all(
    behind
      .slice(0, SWEEPS_PER_PAGE)
      .map(({ id }) => tenant.memory(id, (memory) => memory.summarise(caller.workspace.id, id)).catch(ignoreFailure)),
  );
  return { projects, standings, isComplete: ended.filter(Boolean).length === behind.length };
}

type ErrorPage = { errors: ListedError[]; hasMore: boolean };

/** One page of the workspace's errors. With `text`, those that have its words, or the words of the error in it. */
export async function searchErrors(caller: Caller, text: string | undefined, wanted: Listing): Promise<ErrorPage> {
  const { limit, ...listing } = wanted;
  const journal = journalFor(caller);
  for (const words of text === undefined ? [[]] : parseSearchQuery(text).errorWords) {
    const found = await listErrors(journal, { ...listing, words, limit: limit + 1 });
    if (found.length > 0) return { errors: found.slice(0, limit), hasMore: found.length > limit };
  }

  // A search box joins a log's lines, after which its error may not be recognised. So look for headlines that it quotes.
  const pasted = splitWords(text ?? "");
  if (pasted.length <= MESSAGE_WORDS || listing.after) return { errors: [], hasMore: false };
  const closest = await rankErrors(journal, limitWords(pasted, PASTED_WORDS), listing, limit);
  return { errors: closest.filter(({ headline }) => isQuoted(headline, pasted)), hasMore: false };
}

function isQuoted(headline: string, pasted: string[]): boolean {
  const words = splitWords(headline).filter((word) => !isNumber(word));
  return words.filter((word) => pasted.includes(word)).length / words.length >= QUOTED_SHARE;
}

const DAYS = 30;
const ROWS = { latest: 6, returning: 5 };

export interface ReturningError extends ListedError {
  /** Read from memory itself and not from Postgres, so that a verdict names the very fix that was shown. */
  fix: StoredFix | undefined;
}

interface Overview {
  latest: ListedError[];
  days: DayCounts[];
  /** Of those seen in these days: first the errors whose fix is in doubt, then those that recur with no good one. */
  returning: ReturningError[];
}

/** The last 30 days of a workspace's errors. `projects` are the workspace's own. */
export async function readOverview(caller: Caller, projects: ProjectRef[]): Promise<Overview> {
  const journal = journalFor(caller);
  const [latest, days, ...lists] = await Promise.all([
    listErrors(journal, { limit: ROWS.latest }),
    readDailyCounts(journal, DAYS),
    listErrors(journal, { state: "unproven", limit: ROWS.returning }),
    listErrors(journal, { isRecurring: true, limit: ROWS.returning }),
  ]);
  const returning = lists
    .flat()
    .filter(({ lastSeenAt }) => toDayNumber(lastSeenAt) > toDayNumber(Date.now()) - DAYS)
    .filter(({ projectId }) => projects.some(({ id }) => id === projectId))
    .slice(0, ROWS.returning);
  return { latest, days, returning: await Promise.all(returning.map((error) => addFix(caller, error))) };
}

async function addFix(caller: Caller, error: ListedError): Promise<ReturningError> {
  if (error.fixAt === null) return { ...error, fix: undefined };
  const reading = tenantFor(caller).memory(error.projectId, (memory) => memory.storedFix(error.signature));
  return { ...error, fix: await reading.catch(ignoreFailure) };
}
