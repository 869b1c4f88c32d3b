import type { RecognisedError } from "../../core/errors/recognition.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { listOptions } from "./arguments.ts";
import { findFailedTest } from "./failed-test.ts";
import { findTestRun } from "./index.ts";
import type { Test } from "./runner.ts";

/** Nothing that a runner or a shell would read as an option, a pattern or more than one word. */
const PLAIN_PATH = /^[\p{L}\d_][\p{L}\d_./@-]*$/u;

/**
 * The same command, limited to the tests that failed. Undefined when that cannot be done, or would gain nothing.
 * Names and paths come from a program's output, so each is used only to choose among what the command runs already.
 */
export async function narrowCommand(
  root: Root,
  command: Command,
  failures: RecognisedError[],
): Promise<Command | undefined> {
  const run = await findTestRun(root, command);
  if (!run || run.launch.typedCount === undefined || failures.length === 0) return undefined;
  if (run.isAmbiguous || listOptions(run, "varying", "coverage", "noVerdict").length > 0) return undefined;
  const tests: Test[] = [];
  for (const failure of failures) {
    const { names, file } = await findFailedTest(root, run, failure);
    tests.push({ names, file: file && PLAIN_PATH.test(relativeInside(run.cwd, file) ?? "") ? file : undefined });
  }

  const { runner, args, operandIndexes, launch } = run;
  const narrowing = runner.narrow(run, tests);
  const firstTyped = Math.max(args.length - (launch.typedCount ?? 0), 0);
  const hasNameFilter = listOptions(run, "name").length > 0;
  // An operand adds to those of a script, and a second name filter adds to the first or replaces it.
  const unfiltered = { ...run, options: run.options.filter(({ kind }) => kind !== "name") };
  const mayReplace =
    operandIndexes.every((at) => at >= firstTyped) && tests.every((test) => runner.selectsName(unfiltered, test));
  const operands = mayReplace && narrowing.operands?.join() !== run.operands.join() ? narrowing.operands : undefined;
  const filters = hasNameFilter ? undefined : narrowing.filters;
  if (!operands && !filters) return undefined;

  const typed = args.slice(firstTyped).filter((_, at) => !operands || !operandIndexes.includes(firstTyped + at));
  const added = [...(narrowing.settings ?? []), ...(filters ?? [])];
  const last = args.length > operandIndexes.length ? run.options.at(-1) : undefined;
  // An option that we do not know might take the first operand as its value.
  if (added.length === 0 && last?.kind === "unknown" && last.value === undefined) return undefined;
  const [program, ...rest] = command.argv;
  const start = rest.slice(0, rest.length - (args.length - firstTyped));
  const separator = launch.needsSeparator ? ["--"] : [];
  return { ...command, argv: [program, ...start, ...separator, ...typed, ...added, ...(operands ?? [])] };
}
