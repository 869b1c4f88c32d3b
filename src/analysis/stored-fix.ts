import { withinDeadline } from "../core/deadline.ts";
import { toResult } from "../core/failure.ts";
import { patchOf } from "../core/memory/advice.ts";
import type { Lookup } from "../core/memory/lookup.ts";
import type { FoundFix } from "../core/memory/recall.ts";
import type { AskRelay } from "./evidence.ts";

/** Whether a checkout has the stored fix. A laptop may be asleep, so after `deadlineMs` nobody can tell. */
export async function findStoredFix(
  { fix }: Lookup,
  relayId: string | undefined,
  askRelay: AskRelay,
  deadlineMs: number,
): Promise<FoundFix | undefined> {
  const patch = fix && patchOf(fix);
  if (!patch || relayId === undefined) return undefined;
  const answer = await withinDeadline(
    toResult(() => askRelay(relayId, "find_fix", { diff: patch })),
    deadlineMs,
  );
  return answer?.ok && answer.value.found ? { patch, presence: answer.value.found } : undefined;
}
