import type { LookedUp } from "../../client/memory.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { Remembering } from "../run/remember.ts";
import type { ShellEvent } from "./event.ts";
import { memoryFor } from "./look-up.ts";

/** Records and learns as `dejabug run` does. Gives what memory knew of a failure, or else says what was done. */
export async function learn(
  root: Root,
  command: Command,
  { exitCode, output, startedAt }: ShellEvent,
): Promise<LookedUp | string> {
  const remembering = new Remembering(root, command, await memoryFor(root));
  if (exitCode !== 0) {
    const known = await remembering.failed(output, startedAt, { learns: true, isSighting: ({ hasError }) => hasError });
    return known ?? "The command printed nothing.";
  }
  const standing = await remembering.standing();
  const lines = await remembering.passed(output, startedAt, standing, standing.tree);
  return lines.join(" ") || "The command passed, with nothing to learn.";
}
