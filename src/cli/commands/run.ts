import { realpath } from "node:fs/promises";
import { recognise } from "../../core/errors/recognise.ts";
import { getErrorMessage } from "../../core/failure.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { hasOpenFailure } from "../../relay/proof/notes.ts";
import { takeSnapshot } from "../../relay/proof/snapshot.ts";
import { findRootAround, openRoot } from "../../relay/root.ts";
import { describeOutsider, findOutsider } from "../checkouts/outsider.ts";
import { describeMemory } from "../memory-prose.ts";
import { createImpatientAsk } from "../run/ask-memory.ts";
import { catchUp } from "../run/catch-up.ts";
import { type CiFlags, describeRun, isCiRun } from "../run/ci/describe-run.ts";
import type { EndedRun } from "../run/ci/outcome.ts";
import { exitLike, passThrough } from "../run/pass-through.ts";
import { learnFix, rememberFailure } from "../run/remember.ts";
import { isCi, oneLine } from "../terminal.ts";

type Options = CiFlags & { learn?: boolean; junit?: string[] };
type Tell = (lines: string[]) => void;
type Follower = (ended: Pick<EndedRun, "exitCode" | "output" | "startedAt">, tell: Tell) => Promise<void>;

/** GitHub and Azure obey these anywhere in a line of the log. GitHub's `::` counts only at a line's start. */
const LOG_COMMAND = /##(?=(?:vso)?\[)/gi;

/** Whatever goes wrong on our side is one line on standard error, and never changes how the command ends. */
export async function run(argv: [string, ...string[]], options: Options): Promise<void> {
  const isInCi = isCiRun(options, process.env);
  const follower = await follow(argv, options, isInCi).catch((error: unknown) => getErrorMessage(error));
  const startedAt = Date.now();
  const { exitCode, signal, isVoid, output } = await passThrough(argv);

  const lines: string[] = [];
  const tell: Tell = (more) => void lines.push(...more);
  if (typeof follower === "string") {
    if (!isVoid && (exitCode !== 0 || isInCi)) tell([`Memory was not asked. ${follower}`]);
  } else if (!isVoid) {
    const tellFailure = (error: unknown): void => tell([`Memory is out of reach. ${getErrorMessage(error)}`]);
    await follower({ exitCode, output, startedAt }, tell).catch(tellFailure);
  }
  const said = lines.map((line) => `${line.startsWith(" ") ? "" : "Dejabug: "}${oneLine(line)}\n`).join("");

  await exitLike({ exitCode, signal }, isInCi || isCi() ? said.replace(LOG_COMMAND, "## ") : said);
}

/** Called before `dejabug run` starts a command. Gives what to call when it has ended. */
async function follow(argv: [string, ...string[]], options: Options, isInCi: boolean): Promise<Follower> {
  const { learn: learns = !isInCi && !isCi(), junit = [] } = options;
  const cwd = await realpath(".");
  // In CI the system's variables can stand in for a git that is missing, or that refuses the checkout.
  const root = isInCi && !learns ? findRootAround(cwd) : await openRoot(undefined);
  const command = { argv, cwd, env: {} };
  const typed = describeCommand(root, command);
  const ask = createImpatientAsk(root);
  // Taken first, so that an edit made while the command runs is no part of its fix.
  const tree = learns && hasOpenFailure(root, typed) ? await takeSnapshot(root) : undefined;
  const ciRun = isInCi ? await describeRun(root, typed, options, process.env) : undefined;

  return async ({ exitCode, output, startedAt }, tell) => {
    const run = { root, command, startedAt, ask, tell };
    const ended = { root, command, junit, exitCode, output, startedAt };
    await catchUp(root, ask, tell);
    const outsider = await findOutsider(root, { cwd, commands: argv, texts: [output] });
    if (outsider) {
      if (exitCode !== 0) tell([`Memory was not asked. ${describeOutsider(outsider)} Run it from there.`]);
      return;
    }
    if (ciRun) {
      const recorded = await (await import("../run/ci/report.ts")).reportRun(ciRun, ended, tell);
      if (recorded.ended.length > 0 && options.learn !== false)
        tell(await (await import("../run/ci/learn.ts")).learnFromRun({ ...ciRun, root, command }, recorded.ended));
    }
    if (ciRun && !learns) return;
    if (exitCode !== 0) {
      const text = ciRun ? output : await readFailures(ended, tell);
      const known = await rememberFailure(run, recognise(text), { learns, isSighting: !ciRun });
      if (known && !ciRun) tell(describeMemory(known));
    } else if (learns) {
      const unlearned = await learnFix(run, { output, isCertain: true, tree });
      if (unlearned) tell([unlearned]);
    }
  };
}

/** A failed run's text: its JUnit reports' failures if it has any, or else its output. */
async function readFailures({ junit, command, startedAt, output }: EndedRun, tell: Tell): Promise<string> {
  if (junit.length === 0) return output;
  const { readReports } = await import("../junit/read-reports.ts");
  const { failures, problems } = await readReports({ globs: junit, root: command.cwd, startedAt });
  tell(problems);
  return failures.map(({ text }) => text).join("\n\n") || output;
}
