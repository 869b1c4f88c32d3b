import * as z from "zod";
import type { FittedRecall } from "../core/memory/recall.ts";
import type { DebugRequest } from "./request.ts";

export const Triage = z.object({ level: z.enum(["trivial", "medium", "complex"]), explanation: z.string() });
export type Triage = z.infer<typeof Triage>;

const TIMING = /deadlock|race\b|flaky|intermittent|sometimes|timed? ?out|leak|hang(?:s|ing)\b/i;

/** How hard an error looks. `isSettled` says that memory or a rule has answered it. */
export function triage(request: DebugRequest, recall: FittedRecall, isSettled: boolean): Triage {
  if (isSettled)
    return { level: "trivial", explanation: recall.trusted ? "A confirmed fix is stored." : "A rule found the cause." };
  const files = new Set(request.locations.map(({ file }) => file)).size;
  const reasons = [
    files === 0 && "it names no line of the project's",
    files >= 3 && `its trace crosses ${files} of the project's files`,
    request.chain.length > 1 && "one error led to another",
    TIMING.test(request.headline) && "it depends on timing",
    recall.avoid.length > 0 && "a fix for it has failed",
    recall.wrongCauses.length > 0 && "an earlier diagnosis was wrong",
  ].filter(Boolean);
  if (reasons.length > 0)
    return { level: "complex", explanation: `No rule settles it, and ${reasons.join(", and ")}.` };
  return { level: "medium", explanation: "No rule settles it, but it names the line that failed." };
}
