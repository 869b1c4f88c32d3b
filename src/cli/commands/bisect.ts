import { realpath } from "node:fs/promises";
import { withinDeadline } from "../../core/deadline.ts";
import { quote } from "../../core/debug/quote.ts";
import { ignoreFailure } from "../../core/failure.ts";
import type { Bisection, KnownPass } from "../../core/protocol/bisect.ts";
import { formatCount } from "../../core/text/counted.ts";
import { printable } from "../../core/text/printable.ts";
import { bisect as findCause } from "../../relay/bisect/bisect.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { findOutsider } from "../checkouts/outsider.ts";
import { openRemoteMemory } from "../run/ask-memory.ts";
import { exitLike } from "../run/pass-through.ts";
import { applyStyle, oneLine, stopSignal } from "../terminal.ts";

/** A shell's code for a command that Ctrl-C ended. */
const INTERRUPTED = 130;
/** How long the gateway has to answer, while the first runs go on. */
const GATEWAY_MS = 1_500;
const CLEAR_LINE = "\r\x1b[K";

const TITLES: Record<Bisection["verdict"], string> = {
  passes: "It passes",
  flaky: "It is flaky",
  uncommitted: "Your uncommitted change broke it",
  commit: "A commit broke it",
  preexisting: "It was failing already",
  environment: "The cause is outside the tree",
  unknown: "The cause was not found",
};

interface Options {
  good?: string;
  timeout: number;
  json?: boolean;
}

/** The user has typed the command, so it needs no grant. It exits with 0 whenever it could answer. */
export async function bisect(argv: [string, ...string[]], { good, timeout, json }: Options): Promise<void> {
  const [root, cwd] = await Promise.all([openRoot(undefined), realpath(".")]);
  const [command, signal] = [{ argv, cwd, env: {} }, stopSignal()];
  const passedAt = good === undefined ? askForCiPasses(root, command) : [];
  const request = { root, command, good, passedAt, timeoutMs: timeout * 1000, signal, onProgress: showProgress };
  try {
    const report = await findCause(request).finally(() => showProgress(""));
    signal.throwIfAborted();
    console.log(json ? JSON.stringify(report, null, 2) : formatBisection(report));
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  await exitLike({ exitCode: signal.aborted ? INTERRUPTED : 0, signal: undefined });
}

/** None without an account, or when the gateway is slow or away. */
async function askForCiPasses(root: Root, command: Command): Promise<KnownPass[]> {
  const ask = async (): Promise<KnownPass[]> => {
    if (await findOutsider(root, { cwd: command.cwd, commands: command.argv })) return [];
    return (await openRemoteMemory(root)).listCiPasses({ command: quote(describeCommand(root, command), 500) });
  };
  return (await withinDeadline(ask().catch(ignoreFailure), GATEWAY_MS)) ?? [];
}

function showProgress(line: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(CLEAR_LINE + line.slice(0, (columns || 80) - 1));
}

function formatBisection(report: Bisection): string {
  const { verdict, reason, failure, commit, diff, candidates = [], other_failures = [], notes = [], runs } = report;
  const commits = [...(commit ? [commit] : []), ...candidates];
  const blocks = [
    [applyStyle("bold", TITLES[verdict]), ...(failure ? [`Failure: ${oneLine(failure)}`] : []), oneLine(reason)],
    commits.map(({ sha, subject, author }) => oneLine(`  ${sha.slice(0, 10)} ${subject} (${author})`)),
    diff ? [printable(diff).trimEnd()] : [],
    other_failures.map((other) => `Also failed: ${oneLine(other)}`),
    notes.map(oneLine),
    [applyStyle("dim", `${formatCount(runs, "run")} in a scratch copy. Your files are as they were.`)],
  ];
  return blocks.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}
