import { withinDeadline } from "../../../core/deadline.ts";
import { buildGist } from "../../../core/errors/likeness.ts";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import { toResult } from "../../../core/failure.ts";
import { buildPastBugs, type Confidence, type PastBug, scoreConfidence } from "../../../core/insights/past-bug.ts";
import type { Drift } from "../../../core/protocol/operations.ts";
import { MESSAGE_WORDS, parseSearchQuery } from "../../../core/search/query.ts";
import { type RankedError, recallErrors } from "../../../db/errors/list.ts";
import { type Hit, recallSessions } from "../../../db/search/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import type { ProjectChoice } from "../choose-project.ts";
import { tryAskRelay } from "../relays/ask.ts";
import { LEAST_SHARE } from "./sessions.ts";

const ERRORS_READ = 40;
const SESSIONS_READ = 20;
/** Each has up to five files, and a relay is asked about a hundred. */
const CHECKED_FOR_DRIFT = 20;
/** Time for Neon to wake. */
const SEARCH_MS = 4_000;
const FILLER = new Set(
  "a an and are at be by did do does for from how i in is it of on or the to was we what when why with".split(" "),
);

export interface RecalledBug extends Confidence {
  bug: PastBug;
  /** From 0 to 1. */
  relevance: number;
  matched: string[];
}

type Found = { bugs: RecalledBug[]; lacksIndex: boolean };

/** A project's past bugs that share words with a text, best first. Without Postgres, those of errors like the text. */
export async function recallBugs(caller: Caller, { project, checkout }: ProjectChoice, text: string): Promise<Found> {
  const projectId = project.id;
  if (!projectId) return { bugs: [], lacksIndex: false };
  const { error, ...query } = parseSearchQuery(text);
  const [typed = query.words] = query.isTrace ? query.errorWords : [];
  const telling = typed.filter((word) => !FILLER.has(word));
  const words = (telling.length > 0 ? telling : typed).slice(0, MESSAGE_WORDS);

  const searching = toResult(() => searchIndex(caller, projectId, words));
  const read = await withinDeadline(searching, SEARCH_MS);
  const [errors, hits] = read?.ok ? read.value : [[], []];
  const sessions = hits.map(({ session }) => session);
  const signatures = [error, ...errors, ...sessions].flatMap(({ signature }) => signature ?? []);
  const near = read?.ok ? undefined : buildGist(error);
  const known = await tenantFor(caller).memory(projectId, (memory) => memory.readErrors(signatures, near));

  const ranks = [
    ...errors.map((rank) => ({ ...rank, key: rank.signature })),
    ...hits.map((hit) => ({ ...hit, key: hit.session.signature ?? hit.session.id })),
    ...known.map(({ signature, likeness }) => ({ key: signature, score: Math.min(likeness, 1), matched: [] })),
  ].sort((a, b) => b.score - a.score);
  const relevant = buildPastBugs(known, sessions, caller.receivedAt).flatMap((bug) => {
    const best = ranks.find(({ key }) => key === (bug.signature ?? bug.sessionId));
    const relevance = bug.signature === error.signature && !isWeak(error.signature) ? 1 : (best?.score ?? 0);
    const matched = best?.matched.flatMap((place) => words[place - 1] ?? []) ?? [];
    return relevance >= LEAST_SHARE ? { bug, relevance, matched, ...scoreConfidence(bug, [], caller.receivedAt) } : [];
  });

  const likeliest = sortBugs(relevant).slice(0, CHECKED_FOR_DRIFT);
  return { bugs: sortBugs(await weighDrift(caller, checkout?.relayId, likeliest)), lacksIndex: !read?.ok };
}

async function searchIndex(caller: Caller, projectId: string, words: string[]): Promise<[RankedError[], Hit[]]> {
  if (words.length === 0) return [[], []];
  const journal = journalFor(caller);
  // So that a fix which has just been acknowledged is found.
  await tenantFor(caller).memory(projectId, (memory) => memory.flush());
  return Promise.all([
    recallErrors(journal, projectId, words, ERRORS_READ),
    recallSessions(journal, projectId, words, SESSIONS_READ),
  ]);
}

/** Works each confidence out again, with what the caller's relay can tell of how the bug's files have changed since. */
async function weighDrift(caller: Caller, relayId: string | undefined, bugs: RecalledBug[]): Promise<RecalledBug[]> {
  const asked = bugs.flatMap(({ bug }) => bug.files.map((path) => ({ bug, path, since: bug.learnedAt })));
  if (relayId === undefined || asked.length === 0) return bugs;
  const files = asked.map(({ path, since }) => ({ path, since }));
  const { drifts = [] } = (await tryAskRelay(caller, relayId, "file_drift", { files })) ?? {};
  return bugs.map((each) => {
    const own = drifts.flatMap((drift, at): Drift[] => (drift && asked[at]?.bug === each.bug ? [drift] : []));
    return { ...each, ...scoreConfidence(each.bug, own, caller.receivedAt) };
  });
}

function sortBugs(bugs: RecalledBug[]): RecalledBug[] {
  const score = ({ relevance, confidence }: RecalledBug): number => relevance * confidence;
  return bugs.toSorted(
    (a, b) => Number(a.stale) - Number(b.stale) || score(b) - score(a) || b.bug.learnedAt - a.bug.learnedAt,
  );
}
