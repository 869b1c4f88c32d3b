import { recognise } from "../../core/errors/recognise.ts";
import { type ErrorKey, findError } from "../../core/memory/error-key.ts";
import type { Verification } from "../../core/protocol/proof.ts";
import type { Execution } from "./execute.ts";

const OUTPUT_CHARS = { passed: 400, failed: 2_000 };

type Outcome = Omit<Verification, "verdict" | "reason">;

export function summarizeRun({ exitCode, output }: Execution, passed: boolean): Outcome {
  const tail = output.tail(passed ? OUTPUT_CHARS.passed : OUTPUT_CHARS.failed);
  return { passed, exitCode, output: tail, proofs: [], notes: [] };
}

/** The verdict on a run that did not pass, and undefined for one that did. `expected` is the error being judged. */
export function judgeFailedRun(
  execution: Execution,
  expected: ErrorKey | undefined,
  expectNoErrors = false,
): Verification | undefined {
  const outcome = summarizeRun(execution, false);
  if (execution.wasStopped)
    return { ...outcome, verdict: "still_failing", reason: "It did not end in time, and was killed." };

  const { errors, redacted: errorText } = recognise(execution.output.whole);
  const isSame = errorText.trim() !== "" && expected && findError(errors, expected);
  const stillFailing = (reason: string): Verification => ({ ...outcome, errorText, verdict: "still_failing", reason });
  if (execution.exitCode === 0) {
    if (isSame && errors[0].type) return stillFailing("It exits with 0, but still prints the error.");
    if (!expectNoErrors || !errors[0].type) return undefined;
  }
  if (!expected) return stillFailing("It fails. No earlier failure of it was watched to compare with.");
  if (isSame || errors[0].signature === expected.signature) return stillFailing("It fails with the same error.");
  const reason = "That error is gone, and it now fails with another.";
  return { ...outcome, errorText, verdict: "different_error", reason };
}
