import { realpath } from "node:fs/promises";
import { recognise } from "../../core/errors/recognise.ts";
import { getErrorMessage } from "../../core/failure.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { hasOpenFailure } from "../../relay/proof/notes.ts";
import { takeSnapshot } from "../../relay/proof/snapshot.ts";
import { openRoot } from "../../relay/root.ts";
import { describeOutsider, findOutsider } from "../checkouts/outsider.ts";
import { describeMemory } from "../memory-prose.ts";
import { createImpatientAsk } from "../run/ask-memory.ts";
import { catchUp } from "../run/catch-up.ts";
import { exitLike, passThrough } from "../run/pass-through.ts";
import { learnFix, rememberFailure } from "../run/remember.ts";
import { isCi, oneLine } from "../terminal.ts";

type Ended = { exitCode: number; output: string; startedAt: number };
type Follower = (ended: Ended, tell: (lines: string[]) => void) => Promise<void>;

/** Whatever goes wrong on our side is one line on standard error, and never changes how the command ends. */
export async function run(argv: [string, ...string[]], { learn = !isCi() }: { learn?: boolean }): Promise<void> {
  const follower = await follow(argv, learn).catch((error: unknown) => getErrorMessage(error));
  const startedAt = Date.now();
  const { exitCode, signal, isVoid, output } = await passThrough(argv);

  const lines: string[] = [];
  const tell = (more: string[]): void => void lines.push(...more);
  if (typeof follower === "string") tell(isVoid || exitCode === 0 ? [] : [`Memory was not asked. ${follower}`]);
  else if (!isVoid) {
    const tellFailure = (error: unknown): void => tell([`Memory is out of reach. ${getErrorMessage(error)}`]);
    await follower({ exitCode, output, startedAt }, tell).catch(tellFailure);
  }
  const said = lines.map((line) => `${line.startsWith(" ") ? "" : "Dejabug: "}${oneLine(line)}\n`);

  await exitLike({ exitCode, signal }, said.join(""));
}

/** Called before `dejabug run` starts a command. Gives what to call when it has ended. */
async function follow(argv: [string, ...string[]], learns: boolean): Promise<Follower> {
  const [root, cwd] = await Promise.all([openRoot(undefined), realpath(".")]);
  const command = { argv, cwd, env: {} };
  const ask = createImpatientAsk(root);
  // Taken first, so that an edit made while the command runs is no part of its fix.
  const tree = learns && hasOpenFailure(root, describeCommand(root, command)) ? await takeSnapshot(root) : undefined;

  return async ({ exitCode, output, startedAt }, tell) => {
    const run = { root, command, startedAt, ask, tell };
    await catchUp(root, ask, tell);
    const outsider = await findOutsider(root, { cwd, commands: argv, texts: [output] });
    if (outsider) {
      if (exitCode !== 0) tell([`Memory was not asked. ${describeOutsider(outsider)} Run it from there.`]);
    } else if (exitCode !== 0) {
      const known = await rememberFailure(run, recognise(output), { learns, isSighting: true });
      if (known) tell(describeMemory(known));
    } else if (learns) {
      const unlearned = await learnFix(run, { output, isCertain: true, tree });
      if (unlearned) tell([unlearned]);
    }
  };
}
