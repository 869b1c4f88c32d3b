import type { RunReport } from "../../core/protocol/debugging.ts";
import type { InputOf } from "../../core/protocol/operations.ts";
import { shorten } from "../../core/text/printable.ts";
import type { Checkout } from "../checkout.ts";
import { placeProbe } from "../debug/probe/place.ts";
import { type Plan, ProbeRun } from "../debug/probe/run.ts";
import { describeCommand } from "../grants/grants.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { Trigger } from "../run/trigger.ts";
import type { Operation } from "./operation.ts";

export const probe: Operation<"probe"> = async (checkout, { waitMs, pasted, ...wanted }) => {
  const progress = await checkout.probes.wait(JSON.stringify(wanted), waitMs, async () => {
    const plan = await planOf(checkout, wanted);
    return () => {
      const running = `running ${describeCommand(checkout.root, plan.command)} under the debugger`;
      checkout.report([running, ...extrasOf(wanted)].join("; "));
      return new ProbeRun({ ...plan, pasted });
    };
  });
  const output: RunReport =
    "report" in progress
      ? progress.report
      : { status: "pending", output: progress.outputSoFar, notes: ["It is still running. Send the same call again."] };
  const ending = output.exit_code === undefined ? output.status.replace("_", " ") : `exit code ${output.exit_code}`;
  return { output, did: `reported on ${wanted.command}: ${ending}` };
};

type Wanted = Omit<InputOf<"probe">, "waitMs">;

async function planOf({ root, grants, sources }: Checkout, wanted: Wanted): Promise<Plan> {
  const { probes: specs = [], timeoutMs = DEFAULT_TIMEOUT_MS } = wanted;
  if (specs.some(({ condition }) => condition)) await grants.requireAll("A condition");
  if (specs.some(({ expressions }) => expressions?.length)) await grants.requireAll("An expression");
  const command = await grants.permit(wanted);

  const probes = await Promise.all(
    specs.map((spec, index) => placeProbe(root, command.cwd, sources, `probe${index}`, spec)),
  );
  return {
    root,
    command,
    probes,
    trigger: wanted.trigger && (await Trigger.checked(wanted.trigger)),
    timeoutMs,
    sources,
  };
}

/** The owner sees every piece of code that is sent, and where a request goes. */
function extrasOf({ probes = [], trigger }: Wanted): string[] {
  const lines = probes.map(({ file, line, function: name, condition, expressions = [] }) => {
    const place = [file, line, name].filter(Boolean).join(":");
    return [`probing ${place}`, ...(condition ? [`if ${condition}`] : []), ...expressions].join(", ");
  });
  return trigger
    ? [
        ...lines,
        ["requesting", trigger.method, trigger.url, trigger.body && shorten(trigger.body, 200)]
          .filter(Boolean)
          .join(" "),
      ]
    : lines;
}
