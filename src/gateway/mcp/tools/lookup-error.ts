import * as z from "zod";
import { adviseByHistory } from "../../../core/ci/advice.ts";
import { describePickUp } from "../../../core/ci/fix-origin.ts";
import { Lookup } from "../../../core/memory/lookup.ts";
import type { MemoryState } from "../../../core/memory/record.ts";
import { errorUrl } from "../../http/paths.ts";
import { lookUpError } from "../../services/memory/look-up.ts";
import { ADVICE_BY_PRESENCE, CLIPPED, collectNotes, next, projectFields, TOO_VAGUE, url } from "./shared/answers.ts";
import { errorText, filePath, projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const NEXT: Record<MemoryState, string> = {
  unseen: "This error is new to the project. Call debug_error.",
  seen: "It was debugged before, but no fix has held yet. Call debug_error.",
  confirmed: "A fix held before. Check that it fits the code as it is now, apply it, and run the command again.",
  unproven:
    "The error came back after this fix, perhaps from another cause. Check it against the code as it is now, or call debug_error.",
  anti_pattern: "Do not apply this fix: it did not hold. Call debug_error.",
};

export const lookupError = defineTool({
  name: "lookup_error",
  title: "Look up an error",
  toolset: "core",
  scope: "memory:read",
  description:
    "Has anyone on this project met this error, which fix held, is it flaky or failing on main? Call it first whenever a command, test or build fails. It is instant and changes nothing.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({ errorText, filePath, ...projectParameters }),
  output: Lookup.extend({
    url: url.optional().describe(`${url.description} An unseen error has none.`),
    ...projectFields,
    next,
  }),

  async handler({ errorText, ...hints }, context) {
    const { memory, choice, recognition } = await lookUpError(context, errorText, hints);
    const { id, name } = choice.project;
    return {
      ...memory,
      url: id && memory.state !== "unseen" ? errorUrl(context, id, memory.signature) : undefined,
      project: name,
      notes: collectNotes(recognition.clipped && CLIPPED, choice.note),
      next: adviseNextStep(memory, recognition.errors[0].weakness),
    };
  },
});

function adviseNextStep(memory: Lookup, weakness: string | undefined): string {
  const { state, fix, other_fixes, similar, other_errors = [] } = memory;
  const isSound = state === "confirmed" || (state === "unproven" && fix?.evidence === "observed");
  const hasFurtherFix = other_errors.some((other) => other.state === "confirmed");
  const byHistory = adviseByHistory(memory.history, fix);
  const byState = isSound && fix?.presence ? ADVICE_BY_PRESENCE[fix.presence] : NEXT[state];
  // A fix that this checkout may lack is still the next step.
  const hasFixToApply = isSound && fix?.presence !== "present";
  const steps = [
    weakness ? `${TOO_VAGUE} ${weakness}` : hasFixToApply ? (describePickUp(fix) ?? byState) : (byHistory ?? byState),
    hasFixToApply && byHistory && "CI has seen it too: see history.",
    other_fixes && "This error has had several causes: if that fix does not fit the code, see other_fixes.",
    similar.length > 0 && "The errors under similar are not this one: take their fixes only as hints.",
    hasFurtherFix && "A further failure in this text has a fix: see other_errors.",
    other_errors.some(({ history }) => adviseByHistory(history)) && "CI knows a further failure: see its history.",
  ];
  return steps.filter(Boolean).join(" ");
}
