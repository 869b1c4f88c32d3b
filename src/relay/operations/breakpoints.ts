import { Failure } from "../../core/failure.ts";
import { placeByPattern, placeInFile } from "../debug/placement.ts";
import { formatBreakpointPlace } from "../debug/targets/breakpoint-list.ts";
import { describeMove } from "../debug/why-not.ts";
import type { Operation } from "./operation.ts";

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
  const note = verified
    ? describeMove(breakpoint)
    : (breakpoint.obstacle ?? "It will take hold when its file is loaded.");
  const code = [condition && ` if ${condition}`, logMessage && ` logging ${logMessage}`].filter(Boolean).join("");
  return {
    output: { name, breakpoint_id: breakpoint.spec.id, at, verified, notes: note ? [note] : undefined },
    did: `set a breakpoint at ${at} in ${name}${code}`,
  };
};

export const removeBreakpoint: Operation<"remove_breakpoint"> = async ({ targets }, { name, id }) => {
  const target = targets.get(name);
  target.opening.breakpoints.remove(id);
  await target.applyBreakpoints();
  return {
    output: { name, breakpoints: target.opening.breakpoints.describe() },
    did: `removed ${id ?? "every breakpoint"} in ${name}`,
  };
};

export const setExceptions: Operation<"set_exceptions"> = async ({ targets }, { name, mode }) => {
  await targets.get(name).setExceptions(mode);
  return { output: { name, state: mode }, did: `set ${name} to pause on exceptions: ${mode}` };
};
