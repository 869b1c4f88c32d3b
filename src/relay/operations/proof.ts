import type { InputOf } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";
import { describeCommand } from "../grants/grants.ts";
import { withoutFilters } from "../grants/shell-line.ts";
import { findFix as find } from "../proof/find-fix.ts";
import { tryFixes as tryAll } from "../proof/trials.ts";
import { type Claim, verify as verifyClaim } from "../proof/verify.ts";
import { DEFAULT_TIMEOUT_MS, jobOf } from "../run/jobs.ts";
import type { Operation } from "./operation.ts";

const SHORTENER = /^(?:tail|head|cat)$/;
const PENDING = { status: "pending" } as const;

export const verify: Operation<"verify"> = async (checkout, { waitMs, ...wanted }) => {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, expectNoErrors, logId, mayStore } = wanted;
  const progress = await checkout.verifications.wait(JSON.stringify(wanted), waitMs, async () => {
    const claim = { ...(await claimOf(checkout, wanted)), expectNoErrors, logId, mayStore };
    return () => {
      checkout.report(
        `running ${describeCommand(checkout.root, claim.command)} to verify a fix, here and then in a scratch copy`,
      );
      return jobOf((signal) => verifyClaim(claim, checkout.background, { timeoutMs, signal }));
    };
  });
  const output = "report" in progress ? progress.report : PENDING;
  return {
    output,
    did: `reported on ${wanted.command}: ${"verdict" in output ? output.verdict.replace("_", " ") : "pending"}`,
  };
};

export const tryFixes: Operation<"try_fixes"> = async (checkout, { waitMs, ...wanted }) => {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, fixes } = wanted;
  const progress = await checkout.trials.wait(JSON.stringify(wanted), waitMs, async () => {
    await checkout.grants.requireAll("Trying an edit");
    const claim = await claimOf(checkout, wanted);
    return () => {
      const edits = fixes.flat().map(({ file, new_string }) => `${file}: ${new_string}`);
      checkout.report(
        [`running ${describeCommand(checkout.root, claim.command)} in scratch copies, to try`, ...edits].join("; "),
      );
      return jobOf((signal) => tryAll(claim, fixes, { timeoutMs, signal }));
    };
  });
  return {
    output: "report" in progress ? progress.report : PENDING,
    did: `reported on the trial of ${wanted.command}`,
  };
};

export const findFix: Operation<"find_fix"> = async ({ root }, { diff }) => {
  const found = await find(root, diff);
  return { output: { found }, did: `looked for a stored fix: ${found?.presence ?? "cannot tell"}` };
};

async function claimOf(
  { root, grants }: Checkout,
  { command, cwd, error }: Omit<InputOf<"verify">, "waitMs">,
): Promise<Claim> {
  // After `| tail` the exit code would be tail's, and the failure perhaps cut off.
  return { root, command: await grants.permit({ command: withoutFilters(command, SHORTENER), cwd }), error };
}
