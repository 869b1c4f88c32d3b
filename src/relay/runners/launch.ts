import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../core/json.ts";
import { listFiles } from "../files/list-files.ts";
import { ASSIGNMENT, tryParseCommandLine } from "../grants/command-line.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findUpwards, readSmallFile } from "./paths.ts";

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

/** What a package manager was asked to run. */
interface ScriptCall {
  /** Undefined when `args` is a program and its arguments, as after `pnpm exec`. */
  script: string | undefined;
  args: string[];
  cwd: string;
  /** How many of `args` are in the part that is passed on untouched. Undefined when npm has been given no `--`. */
  separatedCount: number | undefined;
  /** There is a script such as `posttest`, which may check the coverage of the whole suite. */
  hasPostScript: boolean;
  /** The package manager may act on added words itself: `pnpm install` installs, even if a script has that name. */
  mayKeepArguments: boolean;
}

const Manifest = z.object({ name: z.optional(z.string()), scripts: z.optional(z.record(z.string(), z.string())) });
const QUIET = /^(?:-s|--silent|--if-present)$/;
/** Script names that are not commands of pnpm or yarn, and so need no `run`. */
const SCRIPT_NAME = /^test|:|^(?:vitest|jest|mocha|tape|unit|e2e|spec)$/;
const PLACE = /^(?:--workspace|--filter|-F|--prefix|-C|--dir|--cwd|workspace)$/;

/** Parses a call of npm, pnpm or yarn. Undefined for another program, or an unknown option such as `--workspaces`. */
async function findScript(root: Root, argv: string[], from: string): Promise<ScriptCall | undefined> {
  const [manager = "", ...rest] = argv;
  if (!["npm", "pnpm", "yarn"].includes(manager)) return undefined;
  const isNpm = manager === "npm";
  const words: string[] = [];
  const places: string[] = [];
  // npm reads its own options up to `--`, and the others up to the script's name.
  const isOwn = (): boolean => (isNpm ? rest[0] !== "--" : words.every((word) => /^(?:run|exec)$/.test(word)));
  while (rest.length > 0 && isOwn()) {
    const word = rest.shift() ?? "";
    const [flag = "", value] = word.split("=");
    if (PLACE.test(flag) || (isNpm && flag === "-w")) places.push(value ?? rest.shift() ?? "");
    else if (!word.startsWith("-")) words.push(word);
    else if (!QUIET.test(word)) return undefined;
  }
  const [place, another] = places;
  const cwd = place === undefined ? from : await findPackage(root, from, place);
  if (!cwd || another !== undefined) return undefined;

  const hasSeparator = rest[0] === "--" && manager !== "pnpm";
  const passed = hasSeparator ? rest.slice(1) : rest;
  const [verb = ""] = words;
  if (isNpm && !/^(?:run|run-script|test|t)$/.test(verb)) return undefined;
  const [name = "", ...bare] = /^(?:run|run-script|exec)$/.test(verb) ? words.slice(1) : words;
  const manifest = findUpwards(cwd, "package.json", root.path);
  const scripts = new Map(Object.entries((manifest && readManifest(manifest)?.scripts) || {}));
  const scriptName = verb === "t" ? "test" : name;
  const script = verb === "exec" ? undefined : scripts.get(scriptName);
  const hasPostScript = scripts.has(`post${scriptName}`);
  const separatedCount = isNpm && !hasSeparator ? undefined : passed.length;
  const isNamedAsScript = name !== "" && (isNpm || verb === "run" || SCRIPT_NAME.test(name));
  const mayKeepArguments = script ? !isNamedAsScript : manager === "yarn" && verb === "exec";
  const call = { separatedCount, hasPostScript, mayKeepArguments };
  if (manifest && script) return { ...call, script, args: [...bare, ...passed], cwd: dirname(manifest) };
  return isNpm ? undefined : { ...call, script: undefined, args: [name, ...passed], cwd };
}

/** The folder of a workspace package, given that folder or the package's name. */
async function findPackage(root: Root, from: string, place: string): Promise<string | undefined> {
  const manifests = (await listFiles(root)).filter((file) => basename(file) === "package.json");
  const named = manifests.map((file) => join(root.path, file)).filter((file) => readManifest(file)?.name === place);
  const folders = new Set([...named.map((file) => dirname(file)), resolve(from, place)]);
  const [folder, another] = [...folders].filter((each) => existsSync(join(each, "package.json")));
  return folder && !another && relativeInside(root.path, folder) !== undefined ? folder : undefined;
}

function readManifest(file: string): z.infer<typeof Manifest> | undefined {
  return parseJson(Manifest, readSmallFile(file));
}
