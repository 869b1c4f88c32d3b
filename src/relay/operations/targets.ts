import { withDeadline } from "../../core/deadline.ts";
import { isStep, LIMITS, type Move, type TargetState } from "../../core/protocol/debugging.ts";
import type { InputOf } from "../../core/protocol/operations.ts";
import type { Checkout } from "../checkout.ts";
import { launch } from "../debug/launch.ts";
import { BreakpointList } from "../debug/targets/breakpoint-list.ts";
import { describeTarget } from "../debug/targets/state.ts";
import type { TargetSpec } from "../debug/targets/target.ts";
import { attach } from "../debug/v8/attach.ts";
import { describeCommand } from "../grants/grants.ts";
import { noteIfFailed } from "../proof/watch.ts";
import type { Operation } from "./operation.ts";

/** How long to wait for a program to reach its first line. An attached one is already there, or long past it. */
const ENTRY_MS = { launched: 15_000, attached: 200 };

const DID: Record<Move, string> = {
  continue: "continued",
  resume: "resumed",
  pause: "paused",
  wait: "waited for",
  over: "stepped over in",
  into: "stepped into a call in",
  out: "stepped out of a call in",
};

export const startTarget: Operation<"start_target"> = async (checkout, input) => {
  const deadline = Date.now() + LIMITS.waitMs;
  const opening = await prepareOpening(checkout, input);
  const target = await checkout.targets.start(input.name, opening);
  checkout.report(`${opening.description}, as ${input.name}`);
  await withDeadline(target.debuggee, deadline - Date.now(), describeStillBuilding(input.name));
  await target.move("wait", Math.min(opening.entryMs, deadline - Date.now()));
  const output = await describeTarget(target, checkout.sources);
  return { output, did: `${input.name} is ${output.state}` };
};

export const stopTarget: Operation<"stop_target"> = async ({ targets, sources }, { name }) => {
  const target = targets.get(name);
  await targets.stop(name);
  return {
    output: await describeTarget(target, sources).catch(() => ({ name, state: "exited" as const })),
    did: `stopped ${name}`,
  };
};

export const moveTarget: Operation<"move_target"> = async ({ targets, sources }, { name, move, waitMs }) => {
  const target = targets.get(name);
  const askedAt = Date.now();
  const moveAndLook = async (): Promise<TargetState> => {
    await target.move(move, askedAt + waitMs - Date.now());
    await withDeadline(target.debuggee, askedAt + LIMITS.waitMs - Date.now(), describeStillBuilding(name));
    // If it paused again at once, the caller's next wait reports that.
    return move === "continue" && !target.ending ? { name, state: "running" } : describeTarget(target, sources);
  };
  const output = await (isStep(move) ? target.enqueue(moveAndLook) : moveAndLook());
  return { output, did: `${DID[move]} ${name}` };
};

async function prepareOpening(
  { root, grants, targets }: Checkout,
  input: InputOf<"start_target">,
): Promise<TargetSpec> {
  const fresh = { breakpoints: new BreakpointList(), exceptions: "uncaught" } as const;
  const inspector = input.attach;
  if (inspector) {
    await grants.requireAll("Attaching to a running program");
    const description = `attaching to port ${inspector.port}`;
    const open: TargetSpec["open"] = (setup) => attach(inspector, setup);
    return { ...fresh, description, entryMs: ENTRY_MS.attached, cwd: root.path, open };
  }

  const last = input.launch ? undefined : targets.get(input.name).opening;
  const again = last && { breakpoints: last.breakpoints.copyForNewRun(), exceptions: last.exceptions };
  // The grant may have been taken back since the last run.
  if (last && (!last.launch || last.breakpoints.holdsCode))
    await grants.requireAll("Starting again with an attachment, a condition or a logpoint");
  const wanted = input.launch ?? last?.launch;
  if (!wanted) return { ...targets.get(input.name).opening, ...again };
  // Checked on every start, since a path that the grant admitted may have become a link.
  const command = await grants.permit(wanted);
  const description = `debugging ${describeCommand(root, command)}`;
  const open: TargetSpec["open"] = async (setup) => {
    const [startedAt, debuggee] = [Date.now(), await launch(command, setup)];
    void debuggee.ended.then((ending) => noteIfFailed(root, command, ending, debuggee.output.whole, startedAt));
    return debuggee;
  };
  return { ...(again ?? fresh), description, entryMs: ENTRY_MS.launched, cwd: command.cwd, launch: wanted, open };
}

function describeStillBuilding(name: string): string {
  return `${name} is still being built. Call wait_for_pause.`;
}
