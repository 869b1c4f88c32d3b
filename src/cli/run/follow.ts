import { recognise } from "../../core/errors/recognise.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { hasOpenFailure } from "../../relay/proof/notes.ts";
import { takeSnapshot } from "../../relay/proof/snapshot.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { describeMemory } from "../memory-prose.ts";
import type { AskMemory } from "./ask-memory.ts";
import { catchUp } from "./catch-up.ts";
import { learnFix } from "./learn-fix.ts";
import { rememberFailure } from "./remember.ts";

export type Follower = (
  ended: { exitCode: number; output: string; startedAt: number },
  tell: (lines: string[]) => void,
) => Promise<void>;

/** Called before `dejabug run` starts a command. Gives what to call when it has ended. */
export async function follow(root: Root, command: Command, ask: AskMemory, learns: boolean): Promise<Follower> {
  // Taken first, so that an edit made while the command runs is no part of its fix.
  const tree = learns && hasOpenFailure(root, describeCommand(root, command)) ? await takeSnapshot(root) : undefined;

  return async ({ exitCode, output, startedAt }, tell) => {
    const run = { root, command, startedAt, ask, tell };
    await catchUp(root, ask, tell);
    if (exitCode !== 0) {
      const known = await rememberFailure(run, recognise(output), { learns, isSighting: true });
      if (known) tell(describeMemory(known));
    } else if (learns) {
      const unlearned = await learnFix(run, { output, isCertain: true, tree });
      if (unlearned) tell([unlearned]);
    }
  };
}
