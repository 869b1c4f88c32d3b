import type { RunReport } from "../../core/protocol/debugging.ts";
import type { InputOf } from "../../core/protocol/operations.ts";
import { shorten } from "../../core/text/printable.ts";
import type { Checkout } from "../checkout.ts";
import { placeProbe } from "../debug/probe/place.ts";
import { type ProbePlan, ProbeRun } from "../debug/probe/run.ts";
import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { Trigger } from "../run/trigger.ts";
import { recordFailure } from "../trace/session.ts";
import { Trace } from "../trace/trace.ts";
import { type Operation, PENDING, SEND_AGAIN } from "./operation.ts";

export const probe: Operation<"probe"> = async (checkout, { waitMs, pasted, ...wanted }) => {
  const { report, outputSoFar } = await checkout.probes.wait(JSON.stringify(wanted), waitMs, async () => {
    const plan = await buildPlan(checkout, wanted);
    return (job) => {
      const running = `running ${describeCommand(checkout.root, plan.command)} under the debugger`;
      checkout.report([running, ...describeExtras(wanted)].join("; "));
      const run = new ProbeRun({ ...plan, pasted });
      job.signal.addEventListener("abort", () => void run.abandon());
      job.readOutput = () => run.outputSoFar;
      return run.report;
    };
  });
  const output: RunReport = report ?? { ...PENDING, output: outputSoFar, notes: [SEND_AGAIN] };
  const ending = output.exit_code === undefined ? output.status.replace("_", " ") : `exit code ${output.exit_code}`;
  return { output, did: `reported on ${wanted.command}: ${ending}` };
};

type ProbeRequest = Omit<InputOf<"probe">, "waitMs">;

async function buildPlan({ root, grants, sources }: Checkout, wanted: ProbeRequest): Promise<ProbePlan> {
  const { probes: specs = [], timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  if (specs.some(({ condition }) => condition)) await grants.requireAll("A condition");
  if (specs.some(({ expressions }) => expressions?.length)) await grants.requireAll("An expression");
  const command = await grants.permit(wanted);

  const placing = specs.map((spec, index) => placeProbe(root, command.cwd, sources, `probe${index}`, spec));
  const probes = await Promise.all(placing);
  const trigger = wanted.trigger && (await Trigger.validate(wanted.trigger));
  return { root, command, probes, trigger, timeoutMs, sources };
}

/** Lines for the owner, who sees every piece of code that is sent and where a request goes. */
function describeExtras({ probes = [], trigger }: ProbeRequest): string[] {
  const lines = probes.map(({ file, line, function: name, condition, expressions = [] }) => {
    const place = [file, line, name].filter(Boolean).join(":");
    return [`probing ${place}`, ...(condition ? [`if ${condition}`] : []), ...expressions].join(", ");
  });
  if (!trigger) return lines;
  const request = ["requesting", trigger.method, trigger.url, trigger.body && shorten(trigger.body, 200)];
  return [...lines, request.filter(Boolean).join(" ")];
}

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
