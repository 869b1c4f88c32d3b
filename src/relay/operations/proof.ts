import type { InputOf } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";
import { dropOutputFilters } from "../grants/command-line.ts";
import { describeCommand } from "../grants/grants.ts";
import { findFix as find } from "../proof/find-fix.ts";
import { tryFixes as tryAll } from "../proof/trials.ts";
import { type Claim, verify as verifyClaim } from "../proof/verify.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { type Operation, PENDING } from "./operation.ts";

const OUTPUT_FILTER = /^(?:tail|head|cat)$/;

export const verify: Operation<"verify"> = async (checkout, { waitMs, ...wanted }) => {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, expectNoErrors, logId, mayStore } = wanted;
  const { report } = await checkout.verifications.wait(JSON.stringify(wanted), waitMs, async () => {
    const claim = { ...(await permitClaim(checkout, wanted)), expectNoErrors, logId, mayStore };
    const typed = describeCommand(checkout.root, claim.command);
    return ({ signal }) => {
      checkout.report(`running ${typed} to verify a fix, here and then in a scratch copy`);
      return verifyClaim(claim, checkout.background, { timeoutMs, signal });
    };
  });
  const verdict = report?.verdict.replace("_", " ") ?? "pending";
  return { output: report ?? PENDING, did: `reported on ${wanted.command}: ${verdict}` };
};

export const tryFixes: Operation<"try_fixes"> = async (checkout, { waitMs, ...wanted }) => {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, fixes } = wanted;
  const { report } = await checkout.trials.wait(JSON.stringify(wanted), waitMs, async () => {
    await checkout.grants.requireAll("Trying an edit");
    const claim = await permitClaim(checkout, wanted);
    const typed = describeCommand(checkout.root, claim.command);
    return ({ signal }) => {
      const edits = fixes.flat().map(({ file, new_string }) => `${file}: ${new_string}`);
      checkout.report([`running ${typed} in scratch copies, to try`, ...edits].join("; "));
      return tryAll(claim, fixes, { timeoutMs, signal });
    };
  });
  return { output: report ?? PENDING, did: `reported on the trial of ${wanted.command}` };
};

export const findFix: Operation<"find_fix"> = async ({ root }, { diff }) => {
  const found = await find(root, diff);
  return { output: { found }, did: `looked for a stored fix: ${found?.presence ?? "cannot tell"}` };
};

export async function permitClaim(
  { root, grants }: Checkout,
  wanted: Omit<InputOf<"verify">, "waitMs">,
): Promise<Claim> {
  const { command, cwd, error } = wanted;
  // After `| tail` the exit code would be tail's, and the failure perhaps cut off.
  return { root, command: await grants.permit({ command: dropOutputFilters(command, OUTPUT_FILTER), cwd }), error };
}
