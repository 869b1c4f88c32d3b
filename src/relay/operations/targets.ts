import { withDeadline } from "../../core/deadline.ts";
import { parsePath } from "../../core/debug/path.ts";
import { isSecretVariable, preview, previewAll } from "../../core/debug/preview.ts";
import { quote } from "../../core/debug/quote.ts";
import { plain, type Variable } from "../../core/debug/value.ts";
import { Failure } from "../../core/failure.ts";
import { isStep, LIMITS, type Move, type TargetState } from "../../core/protocol/debugging.ts";
import type { InputOf } from "../../core/protocol/operations.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import type { Checkout } from "../checkout.ts";
import { describeMove } from "../debug/breakpoint.ts";
import type { Frame, Halt } from "../debug/debuggee.ts";
import { launch } from "../debug/launch.ts";
import { placeByPattern, placeInFile } from "../debug/placement.ts";
import { BreakpointList, formatBreakpointPlace } from "../debug/targets/breakpoint-list.ts";
import { describeTarget, formatFrame } from "../debug/targets/state.ts";
import type { TargetSpec } from "../debug/targets/targets.ts";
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
  const output = await describeTarget(target, sources).catch(() => ({ name, state: "exited" as const }));
  return { output, did: `stopped ${name}` };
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

async function prepareOpening(checkout: Checkout, input: InputOf<"start_target">): Promise<TargetSpec> {
  const { root, grants, targets } = checkout;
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

export const setBreakpoint: Operation<"set_breakpoint"> = async ({ root, grants, targets, sources }, input) => {
  const { name, file, urlRegex, line, condition, logMessage } = input;
  if (condition) await grants.requireAll("A condition");
  if (logMessage) await grants.requireAll("A logpoint");
  const target = targets.get(name);
  const { breakpoints, cwd } = target.opening;

  const placement = file
    ? await placeInFile(root, cwd, sources, file, line)
    : urlRegex && placeByPattern(root, urlRegex, line);
  if (!placement) throw new Failure("invalid_argument", "A breakpoint needs a file or a urlRegex.");
  const breakpoint = breakpoints.add({ ...placement, condition, logMessage });
  await target.applyBreakpoints();

  const at = formatBreakpointPlace(breakpoint);
  const verified = breakpoint.isLoaded && breakpoint.boundLine !== undefined;
  const obstacle = breakpoint.obstacle ?? "It will take hold when its file is loaded.";
  const note = verified ? describeMove(breakpoint) : obstacle;
  const code = [condition && ` if ${condition}`, logMessage && ` logging ${logMessage}`].filter(Boolean).join("");
  const output = { name, breakpoint_id: breakpoint.spec.id, at, verified, notes: note ? [note] : undefined };
  return { output, did: `set a breakpoint at ${at} in ${name}${code}` };
};

export const removeBreakpoint: Operation<"remove_breakpoint"> = async ({ targets }, { name, id }) => {
  const target = targets.get(name);
  target.opening.breakpoints.remove(id);
  await target.applyBreakpoints();
  const breakpoints = target.opening.breakpoints.describe();
  return { output: { name, breakpoints }, did: `removed ${id ?? "every breakpoint"} in ${name}` };
};

export const setExceptions: Operation<"set_exceptions"> = async ({ targets }, { name, mode }) => {
  await targets.get(name).setExceptions(mode);
  return { output: { name, state: mode }, did: `set ${name} to pause on exceptions: ${mode}` };
};

const VALUE_CHARS = 6_000;
const ERROR_CHARS = 1_000;

export const readVariables: Operation<"read_variables"> = async ({ targets, sources }, input) => {
  const { name, frame: index, path } = input;
  const halt = targets.get(name).requireHalt();
  const frame = requireFrame(halt, index);
  const mentioned = await sources.listNamesNear(frame);
  const read = path ? readMembers(halt, index, path) : halt.locals(index, mentioned);
  const variables = previewAll(await read.catch(rethrowRedacted), VALUE_CHARS, mentioned);
  const source = path ? undefined : await sources.showAround(frame);
  const output = { name, frame: formatFrame(frame, index), source, variables };
  return { output, did: `read ${path ?? "the variables"} at ${frame.path}:${frame.line} in ${name}` };
};

export const evaluate: Operation<"evaluate"> = async ({ grants, targets, report }, { name, frame, expression }) => {
  await grants.requireAll("An expression");
  const halt = targets.get(name).requireHalt();
  requireFrame(halt, frame);
  report(`evaluating ${expression} in ${name}`);
  const value = await halt.evaluate(frame, expression).catch(rethrowRedacted);
  return { output: { name, value: preview({ name: expression, value }, VALUE_CHARS) }, did: "sent its value" };
};

async function readMembers(halt: Halt, frame: number, path: string): Promise<Variable[]> {
  const steps = parsePath(path);
  const value = await halt.lookUp(frame, steps);
  // Redaction goes by name. So a member of a secret is shown under the secret's name, and an element under its list's.
  const secret = steps.find(isSecretVariable);
  if (secret) return [{ name: secret, value: value.kind === "plain" ? plain(REDACTED) : value }];
  const name = steps.findLast((step) => !/^\d+$/.test(step)) ?? path;
  if (value.kind !== "record" || !value.members?.length) return [{ name, value }];
  const more: Variable[] = value.omitted ? [{ name: "(more)", value: plain(String(value.omitted)) }] : [];
  return [...value.members, ...more];
}

function requireFrame({ frames }: Halt, index: number): Frame {
  const frame = frames[index];
  if (frame) return frame;
  if (frames.length === 0)
    throw new Failure("not_found", "The program is not in any of the project's own code. Step or resume.");
  throw new Failure("invalid_argument", `There is no frame ${index}. They go from 0 to ${frames.length - 1}.`);
}

/** Redacts an error's message, since what an expression throws can hold a secret like any value. */
function rethrowRedacted(error: unknown): never {
  throw error instanceof Failure ? new Failure(error.code, quote(error.message, ERROR_CHARS)) : error;
}
