import { basename } from "node:path";
import { ASSIGNMENT } from "../grants/command-line.ts";
import { tryParseCommandLine } from "../grants/shell-line.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findScript } from "./package-scripts.ts";

/** The program that a command finally starts, behind any launchers and package scripts. */
export interface LaunchedProgram {
  /** The first word has no folder or extension. */
  argv: string[];
  cwd: string;
  /** The variables that scripts and launchers set. */
  env: Record<string, string>;
  /** How many words at the end of `argv` the user typed. Undefined if added words would not reach this program. */
  typedCount: number | undefined;
  /** npm passes options on only after a `--`, which the command does not have yet. */
  needsSeparator: boolean;
  /** A package manager on the way may act on added words itself. */
  mayKeepArguments?: boolean;
}

const MAX_DEPTH = 8;
/** Words that start the program named after them. Each word ends in a space. */
const LAUNCHERS = [
  /^(?:npx|bunx) (?:(?:--no-install|--no|--yes|-y|--offline|--) )*/,
  /^npm (?:exec|x) (?:(?:--no|--yes|-y|--offline) )*-- /,
  /^(?:uv|poetry|pipenv|pdm) run (?:(?:--frozen|--locked|--no-sync|--offline|--quiet|-q|--) )*/,
  /^(?:python[\d.]*|py) (?:-[uB] )*-m /,
  /^coverage run (?:--\S+ )*-m /,
  /^timeout \d+[smh]? /,
  /^(?:env|cross-env) /,
  /^node (?:--\S+ )*(?=\S*node_modules[\\/])/,
];
/** Coverage tools can enforce a threshold, which a run of fewer tests would miss. */
const COVERAGE_LAUNCHER = /^(?:nyc|c8) (?:--\S+=\S+ |(?:--reporter|-r) \S+ |--(?:all|check-coverage|100) )*/;

/** One program for each step of a script such as `tsc && jest`. Empty if a script uses any other shell syntax. */
export function findLaunches(root: Root, { argv, cwd }: Command): Promise<LaunchedProgram[]> {
  return unwrap(root, { argv, cwd, env: {}, typedCount: argv.length, needsSeparator: false }, 0);
}

async function unwrap(root: Root, outer: LaunchedProgram, depth: number): Promise<LaunchedProgram[]> {
  const [first, ...rest] = outer.argv;
  if (first === undefined || depth > MAX_DEPTH) return [];
  const { name, value } = ASSIGNMENT.exec(first)?.groups ?? {};
  if (name) return unwrap(root, { ...outer, argv: rest, env: { ...outer.env, [name]: value ?? "" } }, depth);

  const launch = { ...outer, argv: [basename(first).replace(/\.(?:exe|cmd|[cm]?js)$/i, ""), ...rest] };
  const line = launch.argv.map((word) => `${word.replace(/\s/g, "_")} `).join("");
  for (const launcher of [...LAUNCHERS, COVERAGE_LAUNCHER]) {
    const words = launcher.exec(line)?.[0];
    if (!words) continue;
    const argv = launch.argv.slice(words.split(" ").length - 1);
    // npx takes the program for the value of `--no`, and then reads options itself, up to the next plain word.
    const isMisread = /^npx .*--no $/.test(words) && argv[1]?.startsWith("-") !== false;
    const typedCount = launcher === COVERAGE_LAUNCHER || isMisread ? undefined : launch.typedCount;
    const mayKeepArguments = launch.mayKeepArguments || isMisread;
    return unwrap(root, { ...launch, argv, typedCount, mayKeepArguments }, depth + 1);
  }

  const call = await findScript(root, launch.argv, launch.cwd);
  if (!call) return [launch];
  const { script, args, cwd, separatedCount, hasPostScript } = call;
  const mayKeepArguments = launch.mayKeepArguments || call.mayKeepArguments;
  if (script === undefined) return unwrap(root, { ...launch, argv: args, cwd, mayKeepArguments }, depth + 1);

  const steps = script.split(" && ").map(parseStep);
  if (!steps.every((step) => step !== undefined)) return [];
  const isExtendable =
    steps.length === 1 && !hasPostScript && launch.typedCount !== undefined && launch.typedCount >= launch.argv.length;
  const launches = steps.map((step, index) => ({
    argv: index === steps.length - 1 ? [...step.argv, ...args] : step.argv,
    cwd,
    env: { ...launch.env, ...step.env },
    typedCount: isExtendable ? (separatedCount ?? 0) : undefined,
    needsSeparator: separatedCount === undefined,
    mayKeepArguments,
  }));
  return (await Promise.all(launches.map((each) => unwrap(root, each, depth + 1)))).flat();
}

function parseStep(step: string): Pick<LaunchedProgram, "argv" | "env"> | undefined {
  const line = tryParseCommandLine(step);
  if (!line || line.needsShell || line.argv[0] === "cd") return undefined;
  const { argv, env, hasPattern } = line;
  // In sh, an unquoted `**` matches one folder level, like `*`.
  return { argv: hasPattern ? argv.map((word) => word.replaceAll("**", "*")) : argv, env };
}
