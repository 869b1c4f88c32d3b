import { Failure } from "../../core/failure.ts";
import { bisect as findCause } from "../bisect/bisect.ts";
import { quoteWords } from "../grants/command-line.ts";
import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { type Operation, PENDING } from "./operation.ts";
import { permitClaim } from "./proof.ts";

export const bisect: Operation<"bisect"> = async (checkout, { waitMs, passedAt, ...wanted }) => {
  const { root, grants, bisections } = checkout;
  const { good, timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  const { report, outputSoFar } = await bisections.wait(JSON.stringify(wanted), waitMs, async () => {
    const { command } = await permitClaim(checkout, wanted);
    const typed = describeCommand(root, command);
    // A yes at the terminal allows one run, and this takes many.
    const checkGrant = async (): Promise<void> => {
      if (await grants.findGranted(typed)) return;
      const remedy = `Only the user can allow that, with \`dejabug allow ${quoteWords(typed)}\`.`;
      throw new Failure("refused", `Bisecting runs the command many times. ${remedy}`);
    };
    await checkGrant();
    return (job) => {
      checkout.report(`running ${typed} in a scratch copy, on this tree and on earlier commits, to find what broke it`);
      const onProgress = (line: string): void => {
        job.readOutput = () => line;
      };
      return findCause({ root, command, good, passedAt, checkGrant, onProgress, timeoutMs, signal: job.signal });
    };
  });
  const did = `reported on the bisection of ${wanted.command}: ${report?.verdict ?? "pending"}`;
  return { output: report ?? { ...PENDING, progress: outputSoFar }, did };
};
