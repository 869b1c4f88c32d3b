import { SIGNAL_CHARS } from "../../core/protocol/capture.ts";
import type { OutputOf } from "../../core/protocol/operations.ts";
import { describeCommand } from "../grants/grants.ts";
import { execute, type RunLimits, withVirtualenv } from "../proof/execute.ts";
import { noteIfFailed } from "../proof/watch.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { Ending } from "../run/process-tree.ts";
import type { Capture } from "./capture.ts";

export type CapturedRun = Exclude<OutputOf<"run_capture">, { status: "pending" }>;

/** Runs a command to its end, with what it prints becoming events. */
export async function runCaptured(
  root: Root,
  capture: Capture,
  command: Command,
  limits: RunLimits,
): Promise<CapturedRun> {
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
