import { isWeak } from "../core/errors/signature/sign.ts";
import { toResult } from "../core/failure.ts";
import { LIMITS } from "../core/protocol/debugging.ts";
import type { Trials, Verification } from "../core/protocol/proof.ts";
import type { AskRelay, Evidence } from "./evidence.ts";
import { type Fix, rankFixes } from "./fixes.ts";
import type { DebugRequest } from "./request.ts";

const MAX_TRIED = 4;
/** The command has just ended within 35 s under the debugger. */
const TIMEOUT_MS = 45_000;
const WAITS = 3;
const CONFIDENCE = { verified: 0.99, different_error: 0.5, still_failing: 0.1, unproven: 0.1 };

/** Runs `reproCommand` on a copy with each fix. That takes the `all` grant, and without it the fixes stay as they are. */
export async function tryFixes(
  fixes: Fix[],
  avoid: string[],
  request: DebugRequest,
  evidence: Evidence,
  askRelay: AskRelay,
): Promise<Fix[]> {
  const { relayId, reproCommand: command, cwd, query, snippet } = request;
  const worthTrying = rankFixes(fixes, avoid)
    .filter(({ edits, verification }) => edits.length > 0 && verification !== "failed_check")
    .slice(0, MAX_TRIED);
  if (!relayId || !command || snippet || !evidence.values?.exit_code || worthTrying.length === 0) return fixes;

  const input = {
    command,
    cwd,
    // A weak signature is of a text that says less than the command will.
    error: isWeak(query.signature) ? undefined : { signature: query.signature, gist: query.gist },
    fixes: worthTrying.map(({ edits }) => edits),
    timeoutMs: TIMEOUT_MS,
    waitMs: LIMITS.waitMs,
  };
  let result: Trials = { obstacle: "Its trial took too long.", trials: [] };
  for (let wait = 0; wait < WAITS; wait++) {
    const answer = await toResult(() => askRelay(relayId, "try_fixes", input));
    if (!answer.ok) return fixes;
    if ("status" in answer.value) continue;
    result = answer.value;
    break;
  }
  return fixes.map((fix) => {
    const trial = result.trials[worthTrying.indexOf(fix)];
    if (trial) return withTrial(fix, trial);
    return worthTrying.includes(fix) && result.obstacle
      ? { ...fix, check: `${fix.check} It was not run. ${result.obstacle}` }
      : fix;
  });
}

function withTrial(fix: Fix, { verdict, reason }: Verification): Fix {
  if (verdict === "verified")
    return { ...fix, trial: verdict, verification: "verified", check: reason, confidence: CONFIDENCE.verified };
  return {
    ...fix,
    trial: verdict,
    // With another error in its place, it may be the first of two fixes.
    verification: verdict === "different_error" ? fix.verification : "failed_check",
    check: `It was run in a scratch copy. ${reason}`,
    confidence: Math.min(fix.confidence, CONFIDENCE[verdict]),
  };
}
