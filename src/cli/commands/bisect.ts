import { realpath } from "node:fs/promises";
import type { Bisection } from "../../core/protocol/bisect.ts";
import { formatCount } from "../../core/text/counted.ts";
import { printable } from "../../core/text/printable.ts";
import { bisect as findCause } from "../../relay/bisect/bisect.ts";
import { openRoot } from "../../relay/root.ts";
import { applyStyle, oneLine, stopSignal } from "../terminal.ts";

/** A shell's code for a command that Ctrl-C ended. */
const INTERRUPTED = 130;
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
  const request = { root, command, good, passedAt: [], timeoutMs: timeout * 1000, signal, onProgress: showProgress };
  try {
    const report = await findCause(request).finally(() => showProgress(""));
    signal.throwIfAborted();
    console.log(json ? JSON.stringify(report, null, 2) : formatBisection(report));
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = INTERRUPTED;
  }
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
