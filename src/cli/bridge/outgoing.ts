import type { Outgoing } from "../checkouts/outsider.ts";
import { isDebuggerTool } from "./catalogue.ts";
import type { Call } from "./routing.ts";

const PATH_ARGUMENTS = new Set(["cwd", "file", "filePath", "files", "path", "errorFile", "causeFile"]);
const COMMAND_ARGUMENTS = new Set(["command", "reproCommand"]);
const MAX_DEPTH = 16;

/** With the debugger's tools, these only work on a checkout's files and programs, through its relay. */
const RELAY_TOOLS = new Set([
  ...["read_file", "debug_probe", "debug_trace", "debug_bisect", "debug_verify"],
  ...["debug_capture", "debug_instrument", "debug_perf", "debug_visual"],
]);

export function needsRelay(tool: string): boolean {
  return isDebuggerTool(tool) || RELAY_TOOLS.has(tool);
}

/** Every text of a call counts, whatever its argument is called, unless it is only passed on to the relay. */
export function listOutgoing({ name: tool, args }: Call): Outgoing {
  const { projectRoot: _, ...sent } = args;
  const found = [...listTexts(sent, "", MAX_DEPTH)];
  const select = (names: Set<string>): string[] => found.flatMap(([name, text]) => (names.has(name) ? text : []));
  const [cwd, paths] = [found.find(([name]) => name === "cwd")?.[1], select(PATH_ARGUMENTS)];
  if (needsRelay(tool)) return { cwd, paths };
  return { cwd, paths, commands: select(COMMAND_ARGUMENTS), texts: found.map(([, text]) => text) };
}

function* listTexts(value: unknown, name: string, depth: number): Iterable<[name: string, text: string]> {
  if (typeof value === "string") yield [name, value];
  if (typeof value !== "object" || value === null || depth === 0) return;
  for (const [key, inner] of Object.entries(value))
    yield* listTexts(inner, Array.isArray(value) ? name : key, depth - 1);
}
