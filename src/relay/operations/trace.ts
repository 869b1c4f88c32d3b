import type { OutputOf } from "../../core/protocol/operations.ts";
import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS, jobOf } from "../run/jobs.ts";
import { Trigger } from "../run/trigger.ts";
import { recordFailure } from "../trace/session.ts";
import { Trace } from "../trace/trace.ts";
import type { Operation } from "./operation.ts";

export const trace: Operation<"trace"> = async (checkout, { waitMs, pasted, ...wanted }) => {
  const { root, grants, recordings, traces } = checkout;
  const { test, timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  const progress = await recordings.wait(JSON.stringify(wanted), waitMs, async () => {
    const command = await grants.permit(wanted);
    const trigger = wanted.trigger && (await Trigger.checked(wanted.trigger));
    return () => {
      const request = wanted.trigger && `; requesting ${[wanted.trigger.method, wanted.trigger.url].join(" ").trim()}`;
      checkout.report(`running ${describeCommand(root, command)} and recording its calls${request ?? ""}`);
      return jobOf(async (signal): Promise<OutputOf<"trace">> => {
        // A yes at the terminal is for one run.
        const mayRepeat = async (): Promise<boolean> =>
          (await grants.findGranted(describeCommand(root, command))) !== undefined;
        const recorded = await recordFailure({ root, command, trigger, timeoutMs, signal, test, pasted, mayRepeat });
        const made = await Trace.from(root, recorded);
        traces.add(made);
        return { ...made.answer({ test }), printed: made.printed };
      });
    };
  });
  if ("report" in progress) return { output: progress.report, did: `reported on the calls of ${wanted.command}` };
  return {
    output: { status: "pending", notes: ["It is still running. Send the same call again."] },
    did: `is still recording ${wanted.command}`,
  };
};

export const readTrace: Operation<"read_trace"> = async ({ traces }, { traceId, ...look }) => ({
  output: traces.get(traceId).answer(look),
  did: "showed more of a recorded run",
});
