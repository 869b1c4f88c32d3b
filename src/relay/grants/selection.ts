import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { listFiles } from "../files/list-files.ts";
import { locate } from "../files/read-grant.ts";
import { isIgnored } from "../git/ignored.ts";
import { type Root, relativeInside } from "../root.ts";
import { type Command, programName } from "../run/command.ts";
import { type Arguments, hasOption, listOptions, type Option, parseArguments } from "../runners/arguments.ts";
import { findLastTestRun } from "../runners/index.ts";
import { isTestFolder } from "../runners/paths.ts";
import type { OperandTests, Runner, Selection, TestRun } from "../runners/runner.ts";
import { explain, tryParseCommandLine } from "./command-line.ts";

/** `objection` ends the sentence "The grant does not admit …". */
type Verdict = { isAdmitted: true } | { isAdmitted: false; objection: string };

/**
 * Whether a command is a granted run of a test runner, with only a choice of tests or of a reporter added.
 * Undefined when the grant is for no test runner, or for another command.
 */
export async function judgeSelection(root: Root, grant: Command, command: Command): Promise<Verdict | undefined> {
  if (command.argv[0] !== grant.argv[0] || !isDeepStrictEqual({ ...command, argv: grant.argv }, grant))
    return undefined;
  const granted = await findLastTestRun(root, grant);
  if (!granted) return undefined;
  const replaceable = listFinalOperands(granted);
  const start = grant.argv.slice(0, grant.argv.length - replaceable.length);
  if (!isDeepStrictEqual(command.argv.slice(0, start.length), start)) return undefined;

  const typed = command.argv.slice(start.length);
  const kept = granted.launch.argv.slice(0, granted.launch.argv.length - replaceable.length);
  const run = await findLastTestRun(root, command);
  const words = run?.launch.argv.slice(kept.length) ?? [];
  // A package manager consumes a `--`. Every other word has to reach the same runner, in the same folder.
  const hasArrived =
    run?.runner === granted.runner &&
    run.cwd === granted.cwd &&
    isDeepStrictEqual(run.launch.argv.slice(0, kept.length), kept) &&
    isDeepStrictEqual(withoutSeparators(words), withoutSeparators(typed));
  if (!hasArrived) {
    const advice = granted.launch.needsSeparator ? " npm passes options on only after `--`." : "";
    return {
      isAdmitted: false,
      objection: `those arguments, which would not reach a test run of ${granted.runner.name}.${advice}`,
    };
  }

  // An added `run`, as in `vitest run`, is part of starting the runner and not an argument.
  const args = words.slice(Math.max(words.length - run.args.length, 0));
  const whole = withArgumentsFromEnvironment(granted, grant);
  const objection = whole
    ? await checkAddedWords(root, { command, granted: whole, run, words: args, replaceable })
    : `more arguments, since its ${granted.runner.selection.argumentsVariable} cannot be read`;
  return objection
    ? { isAdmitted: false, objection: `${objection}. ${describeSelection(run.runner)}` }
    : { isAdmitted: true };
}

interface Addition {
  command: Command;
  granted: TestRun;
  run: TestRun;
  /** The caller's arguments. They follow the grant's own, or replace `replaceable`. */
  words: string[];
  replaceable: string[];
}

async function checkAddedWords(
  root: Root,
  { command, granted, run, words, replaceable }: Addition,
): Promise<string | undefined> {
  const added = parseAdded(words, run.runner);
  const objection = checkOptions(added, granted) ?? checkOrder(added, granted, run);
  if (objection) return objection;
  if (programName(command) === "pnpm" && hasOption(added, "-r"))
    return explain("-r", "pnpm 8 reads as an order to test every package");
  if (replaceable.length > 0 && added.operands.length === 0) return `leaving out ${replaceable.join(" ")}`;

  const likeOperands = added.options.flatMap(({ rule, value }) => (rule === "operand" ? (value ?? []) : []));
  for (const operand of [...added.operands.filter((each) => !replaceable.includes(each)), ...likeOperands]) {
    const problem = await checkOperand(root, operand, granted);
    if (problem) return explain(operand, problem);
  }
  return undefined;
}

/** Arguments in a variable such as `PYTEST_ADDOPTS` are part of the grant. Undefined if they have an open quote. */
function withArgumentsFromEnvironment(granted: TestRun, { env }: Command): TestRun | undefined {
  const { launch, runner } = granted;
  const text = { ...env, ...launch.env }[runner.selection.argumentsVariable ?? ""];
  if (!text) return granted;
  const line = tryParseCommandLine(`runner ${text}`);
  if (!line) return undefined;
  const { options, operands } = parseArguments(line.argv.slice(1), runner.options);
  return { ...granted, options: [...options, ...granted.options], operands: [...granted.operands, ...operands] };
}

/** The files that end the grant's own text. A caller may put options before them, or name fewer tests in their place. */
function listFinalOperands(granted: TestRun): string[] {
  const { args, operandIndexes, launch, runner } = granted;
  if (listOptions(granted, "unknown", "unclear").length > 0) return [];
  const lastOther = args.findLastIndex(
    (word, at) => !operandIndexes.includes(at) || !runner.selection.readOperand(word, granted),
  );
  return args.slice(Math.max(lastOther + 1, args.length - (launch.typedCount ?? 0)));
}

function withoutSeparators(words: string[]): string[] {
  return words.filter((word) => word !== "--");
}

function describeSelection(runner: Runner): string {
  const options = listAdmitted(runner).join(" ");
  return `For ${runner.name}, a grant admits the project's tests${options ? `, and these options: ${options}` : ", and no option"}.`;
}

/** Undefined for an option that is not listed. */
type Rule = Selection["values"][string] | "switch" | undefined;

interface AddedArguments extends Arguments {
  options: (Option & { rule: Rule })[];
}

/** pytest reads more arguments from `@file`, and mocha parses values a second time, without their quotes. */
const OPTION_LIKE = /^[\s\-@']/;
/** pnpm 8 and npm 6 pass arguments to a shell in double quotes. A `$` at the end of a pattern is harmless there. */
const SHELL_ACTIVE = /["`\p{Cc}]|\$(?![|)]|$)|\\$|%\w+%/u;

/** Parses by the runner's admitted options only, so an abbreviation or an alias counts as unknown. */
function parseAdded(words: string[], runner: Runner): AddedArguments {
  const rules = indexRules(runner.selection);
  const neutral = [...rules].map(([flag, rule]) => (rule === "switch" ? flag : `${flag}=`)).join(" ");
  const parsed = parseArguments(words, { neutral, hasSingleDashWords: runner.options.hasSingleDashWords });
  return { ...parsed, options: parsed.options.map((option) => ({ ...option, rule: rules.get(option.flag) })) };
}

function listAdmitted({ selection }: Runner): string[] {
  return [...indexRules(selection).keys()];
}

function checkOptions({ args, options }: AddedArguments, granted: TestRun): string | undefined {
  for (const { flag, value, rule } of options) {
    if (rule === undefined) return explain(flag, "is not known to only choose tests or change what is printed");
    if (replacesFilter(flag, granted)) return explain(flag, "could replace or widen the grant's own filter");
    const objection = checkValue(flag, value, rule);
    if (objection) return objection;
  }
  const unclear = args.find((word) => word.startsWith("-") && !isUnambiguous(word, granted.runner));
  return (
    unclear &&
    explain(unclear, "the runner could read in another way. Write each option and each value as a word of its own")
  );
}

function checkValue(flag: string, value: string | undefined, rule: NonNullable<Rule>): string | undefined {
  if (rule === "switch") return value === undefined ? undefined : explain(`${flag}=${value}`, "takes no value");
  if (value === undefined) return explain(flag, "needs a value");
  if (Array.isArray(rule)) return rule.includes(value) ? undefined : explain(value, `is none of ${rule.join(", ")}`);
  const problem = checkText(value);
  if (problem) return explain(value, problem);
  return rule === "operand" || rule.test(value) ? undefined : explain(value, `is no value of ${flag}`);
}

/** A second `-m` replaces the grant's, a second name pattern adds to it, and `--invert` reverses it. */
function replacesFilter(flag: string, granted: TestRun): boolean {
  const { runner, options } = granted;
  const loosened = runner.selection.loosens?.[flag];
  if (loosened && hasOption(granted, loosened)) return true;
  const [{ kind } = { kind: "unknown" }] = parseArguments([flag], runner.options).options;
  return options.some((own) => own.kind === kind && (kind === "name" || (kind === "filter" && own.flag === flag)));
}

/** Parsers disagree on a lone `-`, and on whether `-k=` takes the next word. */
function isUnambiguous(word: string, { options, selection }: Runner): boolean {
  if (word === "-" || /^[^=]*=$/.test(word)) return false;
  return Boolean(options.hasSingleDashWords || selection.joinsShortOptions) || /^--|^-.(?:=|$)/.test(word);
}

function indexRules({ switches, values }: Selection): Map<string, Rule> {
  const groups: [string, Rule][] = [...Object.entries(values), [switches, "switch"]];
  return new Map(groups.flatMap(([flags, rule]) => (flags.match(/\S+/g) ?? []).map((flag) => [flag, rule])));
}

/** Why the runner could misread an added word because of the words before it. Undefined when it could not. */
function checkOrder(added: AddedArguments, granted: TestRun, run: TestRun): string | undefined {
  const { args, runner } = run;
  const { options: table, selection } = runner;
  const ownCount = args.length - added.args.length;
  const own = parseArguments(args.slice(0, ownCount), table);
  // The project's settings count too: they can add pytest's `--pyargs`.
  const [changing] = listOptions(granted, "unclear");
  if (changing) return `more arguments after ${changing.flag}, which changes how they are read`;

  const last = own.options.at(-1);
  if (last && last.value === undefined && parseArguments([last.flag, "--"], table).options[0]?.value)
    return `more arguments after ${last.flag}, which would take one as its value`;

  if (selection.needsOptionsFirst) {
    // The value of an unknown option may be an operand: `node --flag deploy.js --test` runs a script.
    const unsure = listOptions(own, "unknown").map(({ value }) => args.indexOf(value ?? "--"));
    const first = Math.min(...run.operandIndexes, ...unsure.filter((at) => at >= 0));
    const late = args.find((word, at) => at > first && word.startsWith("-"));
    if (late) return explain(late, `${runner.name} would take for a file, since it follows one`);
  }

  const known = { ...table, neutral: `${table.neutral} ${selection.switches}` };
  for (const at of added.operandIndexes.map((index) => index + ownCount)) {
    const before = parseArguments(args.slice(0, at), known).options.at(-1);
    const isTaken = !parseArguments(args.slice(0, at + 1), known).operandIndexes.includes(at);
    if (before && (isTaken || (selection.hasListOptions && before.kind === "unknown")))
      return explain(args[at] ?? "", `${before.flag} could take as its value. Put an admitted option between them`);
  }
  return undefined;
}

/** Why a value or an operand might not reach a test runner as the text that it is. */
function checkText(text: string): string | undefined {
  if (text === "") return "is empty";
  if (OPTION_LIKE.test(text)) return "could be read as an option";
  return SHELL_ACTIVE.test(text) ? 'holds a character that a shell would act on, such as $, ` or "' : undefined;
}

/** A path with no glob characters. Even a real file's name may not have them, since tape and node would expand it. */
const PLAIN_PATH = process.platform === "win32" ? /^(?:[a-z]:)?[\p{L}\d_./\\@ -]+$/iu : /^[\p{L}\d_./@ -]+$/u;

/** Why an operand could make a granted run load something that is not one of its tests. Undefined when it is safe. */
async function checkOperand(root: Root, operand: string, granted: TestRun): Promise<string | undefined> {
  const { selection } = granted.runner;
  const problem = checkText(operand);
  if (problem) return problem;
  const tests = selection.readOperand(operand, granted);
  if (!tests) return "names no test of this project";

  const operands = [...granted.operands, ...listPossiblePaths(granted)];
  // A filter only narrows the runner's own search, so the grant's exclusions still hold. A named file overrides them.
  if (selection.hasFilterOperands && operands.length === 0) return undefined;
  const files = await listTests(root, tests, granted);
  if (typeof files === "string") return files;
  if (operands.length === 0 && listOptions(granted, "filter").length === 0) return undefined;

  const { runner } = granted;
  const run = { ...granted, operands, options: granted.options.filter(({ kind }) => kind !== "name") };
  const isGranted = (file: string): boolean =>
    runner.selectsFile(run, file) && runner.selectsName(run, { file, names: tests.names ?? [] });
  const isWithinGrant = selection.hasFilterOperands
    ? [...files, ...(await listMatches(root, tests, run))].every(isGranted)
    : files.every(isGranted) && !(await isWiderFolder(tests, run));
  return isWithinGrant ? undefined : "is not among the tests that the grant runs";
}

/** Every file that an operand matches as a filter: `test` names a folder, and also matches `src/live.test.js`. */
async function listMatches(root: Root, { path }: OperandTests, { cwd }: TestRun): Promise<string[]> {
  const filter = `${relativeInside(cwd, resolve(cwd, path))}${path.endsWith("/") ? "/" : ""}`.toLowerCase();
  const files = (await listFiles(root)).map((file) => join(root.path, file));
  return files.filter((file) => relativeInside(cwd, file)?.toLowerCase().includes(filter));
}

/** A folder must be inside one of the grant's, since a runner may run more than tests in it, as node does fixtures. */
async function isWiderFolder({ path, isPackage }: OperandTests, { cwd, operands }: TestRun): Promise<boolean> {
  const absolute = resolve(cwd, path);
  if (isPackage || operands.length === 0 || !(await stat(absolute)).isDirectory()) return false;
  return operands.every((operand) => relativeInside(resolve(cwd, operand), absolute) === undefined);
}

/** Values of unknown options that may really be operands, like the folder in `mocha --new-flag test/unit`. */
function listPossiblePaths(run: TestRun): string[] {
  return listOptions(run, "unknown")
    .flatMap(({ value }) => value ?? [])
    .filter((value) => run.args.includes(value) && (/[*/]/.test(value) || existsSync(resolve(run.cwd, value))));
}

/** The real paths of the project's test files at a path, or why it names none. */
async function listTests(root: Root, tests: OperandTests, { cwd, runner }: TestRun): Promise<string[] | string> {
  // We would resolve `link/..` to the root, but the runner resolves it to the parent of the link's tests.
  if (!PLAIN_PATH.test(tests.path) || tests.path.split(/[/\\]/).includes(".."))
    return "is a pattern, or a path with .. in it. Name a file or a folder";
  const absolute = resolve(cwd, tests.path);
  const written = relativeInside(cwd, absolute);
  const place = await locate(root, absolute).catch(ignoreFailure);
  if (!place || written === undefined || isDependency(`${place.path}/`) || (await isLeftOut(root, place)))
    return "is none of the project's own files";

  // The path must look like a test both as written and after following symlinks.
  const paths = [written, place.path];
  if (!(await stat(place.realPath)).isDirectory())
    return paths.every(runner.isTest) ? [place.realPath] : "does not look like a test file";
  const files = (await listFiles(root)).filter(runner.isTest).map((path) => join(root.path, path));
  const below = files.filter((file) => relativeInside(place.realPath, file));
  return below.length > 0 && (tests.isPackage || paths.every(isTestFolder)) ? below : "is not a folder of tests";
}

async function isLeftOut(root: Root, { path, realPath }: { path: string; realPath: string }): Promise<boolean> {
  return path !== "" && isIgnored(root, realPath);
}
