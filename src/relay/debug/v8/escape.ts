import * as z from "zod";
import type { Channel } from "./channel.ts";
import type { Script } from "./script.ts";

/** The paused stack and then the calls that await it, as [script, offset], without the frames of this expression. */
const STACK = `(function sites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: 200 });
  try {
    return new Error().stack.filter((site) => site.getFileName()).map((site) => [site.getFileName(), site.getPosition()]);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
})()`;

const Stack = z.object({ result: z.object({ value: z.array(z.tuple([z.string(), z.number()])).catch([]) }) });

/**
 * Whether an exception will pass through own code alone, and out of the top of an ES module. V8 calls such a one
 * caught, because Node's loader catches it, though only to end the process with it.
 */
export async function escapesModule(channel: Channel, scripts: Script[]): Promise<boolean> {
  const { result } = await channel.ask(
    "Runtime.evaluate",
    { expression: STACK, returnByValue: true, silent: true },
    Stack,
  );
  for (const [name, offset] of result.value) {
    // What starts a microtask comes between the stack and those who await it.
    if (name.startsWith("node:internal/")) continue;
    const script = scripts.findLast((each) => each.isNamed(name));
    const handlers = await script?.handlers();
    if (!script || !handlers || handlers.catchesAt(offset)) return false;
    if (script.isModule && handlers.isTopLevel(offset)) return true;
  }
  return false;
}
