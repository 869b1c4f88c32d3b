import { SIGNAL_CHARS } from "../../core/protocol/capture.ts";
import type { OutputOf } from "../../core/protocol/operations.ts";
import { formatCount } from "../../core/text/counted.ts";
import type { Capture } from "../capture/capture.ts";
import { describeCommand } from "../grants/grants.ts";
import { execute, type RunLimits, withVirtualenv } from "../proof/execute.ts";
import { noteIfFailed } from "../proof/watch.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import type { Ending } from "../run/process-tree.ts";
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

type CapturedRun = Exclude<OutputOf<"run_capture">, { status: "pending" }>;

/** Runs a command to its end, with what it prints becoming events. */
async function runCaptured(root: Root, capture: Capture, command: Command, limits: RunLimits): Promise<CapturedRun> {
  const [from, after] = [describeCommand(root, command), capture.events.seq];
  let finished: Promise<Ending> = Promise.resolve({});
  const { wasStopped, output, startedAt } = await execute(await withVirtualenv(root, command), limits, (tree) => {
    const onEnd = capture.track("run", tree.child.pid ?? 0, from);
    const sinks = [tree.child.stdout, tree.child.stderr].map((stream) => {
      const sink = capture.openSink({ source: "run", from, cwd: relativeInside(root.path, command.cwd) });
      stream.on("data", sink.write);
      return sink;
    });
    finished = tree.ended.then(async (ending) => {
      for (const sink of sinks) sink.end();
      await capture.flushErrors();
      onEnd(ending);
      return ending;
    });
  });
  const ending = await finished;
  if (!wasStopped) await noteIfFailed(root, command, ending, output.whole, startedAt);
  const tail = output.tail(SIGNAL_CHARS / 2);
  return { exitCode: ending.code, signal: ending.signal, timedOut: wasStopped, after, tail };
}
