import { withinDeadline } from "../core/deadline.ts";
import { toResult } from "../core/failure.ts";
import { type FoundFix, listPatches } from "../core/memory/fit.ts";
import type { Lookup } from "../core/memory/lookup.ts";
import type { AskRelay } from "./evidence.ts";

/** Which stored fixes the checkout has. A laptop may be asleep, so one with no answer by `deadlineMs` is left out. */
export async function findStoredFixes(
  memory: Lookup,
  relayId: string | undefined,
  askRelay: AskRelay,
  deadlineMs: number,
): Promise<FoundFix[]> {
  if (relayId === undefined) return [];
  const asked = listPatches(memory).map(async (patch) => {
    const asking = toResult(() => askRelay(relayId, "find_fix", { diff: patch }));
    const answer = await withinDeadline(asking, deadlineMs);
    return answer?.ok && answer.value.found ? [{ patch, presence: answer.value.found }] : [];
  });
  return (await Promise.all(asked)).flat();
}
