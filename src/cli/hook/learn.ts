import type { LookedUp } from "../../client/memory.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { learnFix, rememberFailure } from "../run/remember.ts";
import type { CommandOutcome, ShellEvent } from "./event.ts";
import { connectToMemory } from "./look-up.ts";

/** Records and learns as `dejabug run` does. Returns what memory knew of a failure, or a sentence on what was done. */
export async function learn(
  { root, command }: { root: Root; command: Command },
  { output, startedAt }: ShellEvent,
  outcome: CommandOutcome,
  tell: (lines: string[]) => void,
): Promise<LookedUp | string> {
  const run = { root, command, startedAt, ask: await connectToMemory(root), tell };
  if (outcome === "passed" || outcome === "filtered") {
    const unlearned = await learnFix(run, { output, isCertain: outcome === "passed" });
    return unlearned ?? "The command passed, with nothing more to learn.";
  }

  const recognition = recognise(output);
  // Behind a filter the exit code is unknown, but a test that is reported as failing did fail.
  const learns =
    outcome === "failed" ||
    selectFailingErrors(recognition.errors).some(({ testName, signature }) => testName && !isWeak(signature));
  if (!learns) await learnFix(run, { output, isCertain: false });
  const isSighting = outcome === "failed" && recognition.hasError;
  return (await rememberFailure(run, recognition, { learns, isSighting })) ?? "The command printed nothing.";
}
