import * as z from "zod";
import { toSessionId } from "../../../core/ids.ts";
import { Factors } from "../../../core/insights/past-bug.ts";
import { fitToBudget } from "../../../core/memory/fit.ts";
import { Attributed, Recollection, RememberedFix } from "../../../core/memory/recollection.ts";
import { MEMORY_STATES } from "../../../core/memory/record.ts";
import { shorten } from "../../../core/text/printable.ts";
import { chooseProject } from "../../services/choose-project.ts";
import { type RecalledBug, recallBugs } from "../../services/search/recall.ts";
import { collectNotes, next, projectFields } from "./shared/answers.ts";
import { projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const TEXT_CHARS = 1_000;

const link = z.string().optional();

const Match = z.object({
  problem: z.string(),
  state: z.enum(MEMORY_STATES),
  relevance: z.number(),
  confidence: z.number(),
  stale: z.boolean(),
  diagnosis: Attributed.optional(),
  rootCause: z.object({ trigger: link, errorFile: link, causeFile: link }).optional(),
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
    const choice = await chooseProject(context, hints);
    const { bugs, lacksIndex } = await recallBugs(context, choice, query);
    const fromMemory = "The journal is not answering, so this is from memory alone: only errors like the query.";
    return {
      matches: bugs.slice(0, limit).map((bug) => formatMatch(bug, explain)),
      project: choice.project.name,
      notes: collectNotes(choice.note, lacksIndex && fromMemory),
      next:
        bugs.length > 0
          ? "These are past bugs that share words with yours. Check each against the code as it is now, and do not apply a fix whose state is anti_pattern."
          : "Nothing here matches. Try fewer or other words, or call debug_error with the error.",
    };
  },
});

function formatMatch(recalled: RecalledBug, explain: boolean): z.infer<typeof Match> {
  const { bug, relevance, matched, confidence, stale, factors } = recalled;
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
    other_fixes: otherFixes && fitToBudget(otherFixes, TEXT_CHARS),
    sessionId: sessionId ?? (signature && toSessionId(signature)),
    _explanation: explain ? { ...factors, matched_words: matched } : undefined,
  };
}
