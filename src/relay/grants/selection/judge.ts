import { isDeepStrictEqual } from "node:util";
import type { Root } from "../../root.ts";
import type { Command } from "../../run/command.ts";
import { programName } from "../../run/programs.ts";
import { hasOption, listOptions, parseArguments } from "../../runners/arguments.ts";
import { findLastTestRun } from "../../runners/index.ts";
import type { Runner, TestRun } from "../../runners/runner.ts";
import { explain } from "../command-line.ts";
import { tryParseCommandLine } from "../shell-line.ts";
import { checkOperand } from "./operands.ts";
import { checkOptions, checkOrder, listAdmitted, parseAdded } from "./options.ts";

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
