import { type Arguments, hasOption, listOptions, type Option, parseArguments } from "../../runners/arguments.ts";
import type { Runner, Selection, TestRun } from "../../runners/runner.ts";
import { explain } from "../command-line.ts";

/** Undefined for an option that is not listed. */
type Rule = Selection["values"][string] | "switch" | undefined;

export interface AddedArguments extends Arguments {
  options: (Option & { rule: Rule })[];
}

/** pytest reads more arguments from `@file`, and mocha parses values a second time, without their quotes. */
const OPTION_LIKE = /^[\s\-@']/;
/** pnpm 8 and npm 6 pass arguments to a shell in double quotes. A `$` at the end of a pattern is harmless there. */
const SHELL_ACTIVE = /["`\p{Cc}]|\$(?![|)]|$)|\\$|%\w+%/u;

/** Parses by the runner's admitted options only, so an abbreviation or an alias counts as unknown. */
export function parseAdded(words: string[], runner: Runner): AddedArguments {
  const rules = indexRules(runner.selection);
  const neutral = [...rules].map(([flag, rule]) => (rule === "switch" ? flag : `${flag}=`)).join(" ");
  const parsed = parseArguments(words, { neutral, hasSingleDashWords: runner.options.hasSingleDashWords });
  return { ...parsed, options: parsed.options.map((option) => ({ ...option, rule: rules.get(option.flag) })) };
}

export function listAdmitted({ selection }: Runner): string[] {
  return [...indexRules(selection).keys()];
}

export function checkOptions({ args, options }: AddedArguments, granted: TestRun): string | undefined {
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
export function checkOrder(added: AddedArguments, granted: TestRun, run: TestRun): string | undefined {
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
export function checkText(text: string): string | undefined {
  if (text === "") return "is empty";
  if (OPTION_LIKE.test(text)) return "could be read as an option";
  return SHELL_ACTIVE.test(text) ? 'holds a character that a shell would act on, such as $, ` or "' : undefined;
}
