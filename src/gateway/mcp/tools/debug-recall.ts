import * as z from "zod";
import { recognise } from "../../../core/errors/recognise.ts";
import { sessionIdOf } from "../../../core/ids.ts";
import { type Confidence, confidenceIn, Factors } from "../../../core/insights/confidence.ts";
import { queryWordsOf, type Relevant, relevantAmong } from "../../../core/insights/relevance.ts";
import { withinBudget } from "../../../core/memory/fit.ts";
import { Attributed, Recollection, RememberedFix } from "../../../core/memory/recollection.ts";
import { MEMORY_STATES } from "../../../core/memory/record.ts";
import { shorten } from "../../../core/text/printable.ts";
import { findDrifts, findPastBugs } from "../../services/journal/recall.ts";
import { next, notesOf, projectFields, projectParameters } from "./shared/parameters.ts";
import { findTarget } from "./shared/target.ts";
import { defineTool } from "./tool.ts";

/** Each has up to five files, and a relay is asked about a hundred. */
const WEIGHED = 20;
const TEXT_CHARS = 1_000;

const Match = z.object({
  problem: z.string(),
  state: z.enum(MEMORY_STATES),
  relevance: z.number(),
  confidence: z.number(),
  stale: z.boolean(),
  diagnosis: Attributed.optional(),
  rootCause: z
    .object({ trigger: z.string().optional(), errorFile: z.string().optional(), causeFile: z.string().optional() })
    .optional(),
  fix: RememberedFix.optional(),
  other_fixes: Recollection.shape.other_fixes,
  sessionId: z.string().optional(),
  _explanation: Factors.extend({ matched_words: z.array(z.string()) }).optional(),
});

export const debugRecall = defineTool({
  name: "debug_recall",
  title: "Search past fixes",
  toolset: "core",
  scope: "memory:read",
  description: "Search past fixes, diagnoses and causes in words. Ranked by relevance and confidence.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    query: z.string(),
    limit: z.int().min(1).max(10).default(5).describe("Up to 10."),
    explain: z.boolean().optional(),
    ...projectParameters,
  }),
  output: z.object({
    matches: z
      .array(Match)
      .describe(
        "Best first, by `relevance` times `confidence`, each from 0 to 100. A `stale` one comes after the rest. With `explain`, each has its factors.",
      ),
    ...projectFields,
    next,
  }),

  async handler({ query, limit, explain = false, ...hints }, context) {
    const { project, checkout, note } = await findTarget(hints, context);
    const recognition = recognise(query);
    const [words, { signature }] = [queryWordsOf(recognition), recognition.errors[0]];
    const { bugs, lacksJournal } = project.id
      ? await findPastBugs(context, project.id, { words, signature })
      : { bugs: [], lacksJournal: false };

    const relevant = relevantAmong(bugs, words, signature);
    const likeliest = ranked(
      relevant.map((each) => ({ ...each, ...confidenceIn(each.bug, [], context.receivedAt) })),
    ).slice(0, WEIGHED);
    const drifts = await findDrifts(
      context,
      checkout?.relayId,
      likeliest.map(({ bug }) => bug),
    );
    const weighed = likeliest.map((each) => ({
      ...each,
      ...confidenceIn(each.bug, drifts.get(each.bug) ?? [], context.receivedAt),
    }));
    const matches = ranked(weighed).slice(0, limit);
    return {
      matches: matches.map((match) => matchOf(match, explain)),
      project: project.name,
      notes: notesOf(note, lacksJournal && "The journal is not answering, so this is from memory alone."),
      next:
        matches.length > 0
          ? "These are past bugs that share words with yours. Check each against the code as it is now, and do not apply a fix whose state is anti_pattern."
          : "Nothing here matches. Try fewer or other words, or call debug_error with the error.",
    };
  },
});

type Weighed = Relevant & Confidence;

function ranked(matches: Weighed[]): Weighed[] {
  const score = ({ relevance, confidence }: Weighed): number => relevance * confidence;
  return matches.toSorted(
    (a, b) => Number(a.stale) - Number(b.stale) || score(b) - score(a) || b.bug.learnedAt - a.bug.learnedAt,
  );
}

function matchOf(
  { bug, relevance, matched, confidence, stale, factors }: Weighed,
  explain: boolean,
): z.infer<typeof Match> {
  const { problem, state, diagnosis, chain, fix, otherFixes, sessionId, signature } = bug;
  // Part of a diff would not apply. lookup_error has the whole of it.
  const diff = fix?.diff && fix.diff.length <= TEXT_CHARS ? fix.diff : undefined;
  const isShortened = fix && (fix.text.length > TEXT_CHARS || diff !== fix.diff);
  return {
    problem,
    state,
    relevance: Math.round(100 * relevance),
    confidence,
    stale,
    diagnosis: diagnosis && { ...diagnosis, text: shorten(diagnosis.text, TEXT_CHARS) },
    rootCause: Object.values(chain).some(Boolean) ? chain : undefined,
    fix: fix && { ...fix, text: shorten(fix.text, TEXT_CHARS), diff, shortened: isShortened || undefined },
    other_fixes: otherFixes && withinBudget(otherFixes, TEXT_CHARS),
    sessionId: sessionId ?? (signature && sessionIdOf(signature)),
    _explanation: explain ? { ...factors, matched_words: matched } : undefined,
  };
}
