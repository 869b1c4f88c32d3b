import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { Trigger } from "../run/trigger.ts";
import { recordFailure } from "../trace/session.ts";
import { Trace } from "../trace/trace.ts";
import { type Operation, PENDING, SEND_AGAIN } from "./operation.ts";

export const trace: Operation<"trace"> = async (checkout, { waitMs, pasted, ...wanted }) => {
  const { root, grants, recordings, traces } = checkout;
  const { test, timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  const { report } = await recordings.wait(JSON.stringify(wanted), waitMs, async () => {
    const command = await grants.permit(wanted);
    const trigger = wanted.trigger && (await Trigger.validate(wanted.trigger));
    return async ({ signal }) => {
      const request = wanted.trigger && `; requesting ${[wanted.trigger.method, wanted.trigger.url].join(" ").trim()}`;
      checkout.report(`running ${describeCommand(root, command)} and recording its calls${request ?? ""}`);
      // A yes at the terminal allows one run. Running again needs a grant.
      const mayRepeat = async (): Promise<boolean> =>
        (await grants.findGranted(describeCommand(root, command))) !== undefined;
      const recorded = await recordFailure({ root, command, trigger, timeoutMs, signal, test, pasted, mayRepeat });
      const result = await Trace.from(root, recorded);
      traces.add(result);
      return { ...result.answer({ test }), printed: result.printed };
    };
  });
  if (report) return { output: report, did: `reported on the calls of ${wanted.command}` };
  return { output: { ...PENDING, notes: [SEND_AGAIN] }, did: `is still recording ${wanted.command}` };
};

export const readTrace: Operation<"read_trace"> = async ({ traces }, { traceId, ...look }) => ({
  output: traces.get(traceId).answer(look),
  did: "showed more of a recorded run",
});
