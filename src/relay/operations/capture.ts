import { formatCount } from "../../core/text/counted.ts";
import { runCaptured } from "../capture/run.ts";
import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { type Operation, PENDING } from "./operation.ts";

export const captureStatus: Operation<"capture_status"> = async ({ capture }, { reader }) => {
  const output = await capture.status(reader);
  return { output, did: `gave the status: ${formatCount(output.errors.length, "error")}` };
};

export const readCapture: Operation<"read_capture"> = async ({ capture }, wanted) => {
  await capture.flushErrors();
  const output = capture.events.read(wanted);
  return { output, did: `gave ${formatCount(output.events.length, "captured event")}` };
};

export const awaitCapture: Operation<"await_capture"> = async ({ capture }, { reader, waitMs, ...filter }) => {
  const hasNews = await capture.waitForEvents(reader, filter, waitMs);
  return { output: { hasNews }, did: `waited for output: ${hasNews ? "some" : "none"} came` };
};

export const runCapture: Operation<"run_capture"> = async (checkout, { waitMs, ...wanted }) => {
  const { root, grants, capture } = checkout;
  const { cwd, timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  const { report } = await checkout.runs.wait(JSON.stringify(wanted), waitMs, async () => {
    const command = await grants.permit({ command: wanted.command, cwd });
    return ({ signal }) => {
      checkout.report(`running ${describeCommand(root, command)} for its output`);
      return runCaptured(root, capture, command, { timeoutMs, signal });
    };
  });
  if (!report) return { output: PENDING, did: `reported on ${wanted.command}: pending` };
  const { timedOut, signal, exitCode } = report;
  const ending = timedOut ? "timed out" : (signal ?? `exit code ${exitCode}`);
  return { output: report, did: `reported on ${wanted.command}: ${ending}` };
};
