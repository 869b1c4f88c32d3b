import { type Arguments, hasOption, type Option, parseArguments } from "../../runners/arguments.ts";
import type { Runner, TestRun } from "../../runners/runner.ts";
import type { Selection } from "../../runners/selection.ts";
import { explain, objectionToText } from "./words.ts";

/** Undefined for an option that is not listed. */
type Rule = Selection["values"][string] | "switch" | undefined;

export interface Added extends Arguments {
  options: (Option & { rule: Rule })[];
}

/** Reads words by the runner's list of admitted options alone, so an abbreviation or an alias is unknown. */
export function readAdded(words: string[], runner: Runner): Added {
  const rules = indexRules(runner.selection);
  const neutral = [...rules].map(([flag, rule]) => (rule === "switch" ? flag : `${flag}=`)).join(" ");
  const parsed = parseArguments(words, { neutral, hasSingleDashWords: runner.options.hasSingleDashWords });
  return { ...parsed, options: parsed.options.map((option) => ({ ...option, rule: rules.get(option.flag) })) };
}

export function listAdmitted({ selection }: Runner): string[] {
  return [...indexRules(selection).keys()];
}

export function objectionToOptions({ args, options }: Added, granted: TestRun): string | undefined {
  for (const { flag, value, rule } of options) {
    if (rule === undefined) return explain(flag, "is not known to only choose tests or change what is printed");
    if (replacesFilter(flag, granted)) return explain(flag, "could replace or widen the grant's own filter");
    const objection = objectionToValue(flag, value, rule);
    if (objection) return objection;
  }
  const unclear = args.find((word) => word.startsWith("-") && !isPlainlySpelt(word, granted.runner));
  return (
    unclear &&
    explain(unclear, "the runner could read in another way. Write each option and each value as a word of its own")
  );
}

function objectionToValue(flag: string, value: string | undefined, rule: NonNullable<Rule>): string | undefined {
  if (rule === "switch") return value === undefined ? undefined : explain(`${flag}=${value}`, "takes no value");
  if (value === undefined) return explain(flag, "needs a value");
  if (Array.isArray(rule)) return rule.includes(value) ? undefined : explain(value, `is none of ${rule.join(", ")}`);
  const problem = objectionToText(value);
  if (problem) return explain(value, problem);
  return rule === "operand" || rule.test(value) ? undefined : explain(value, `is no value of ${flag}`);
}

/** A second `-m` replaces the first, a second name pattern adds to it, and `--invert` turns it around. */
function replacesFilter(flag: string, granted: TestRun): boolean {
  const { runner, options } = granted;
  const loosened = runner.selection.loosens?.[flag];
  if (loosened && hasOption(granted, loosened)) return true;
  const [{ kind } = { kind: "unknown" }] = parseArguments([flag], runner.options).options;
  return options.some((own) => own.kind === kind && (kind === "name" || (kind === "filter" && own.flag === flag)));
}

/** Parsers disagree on a lone `-`, and on whether `-k=` takes the next word. */
function isPlainlySpelt(word: string, { options, selection }: Runner): boolean {
  if (word === "-" || /^[^=]*=$/.test(word)) return false;
  return Boolean(options.hasSingleDashWords || selection.joinsShortOptions) || /^--|^-.(?:=|$)/.test(word);
}

function indexRules({ switches, values }: Selection): Map<string, Rule> {
  const groups: [string, Rule][] = [...Object.entries(values), [switches, "switch"]];
  return new Map(groups.flatMap(([flags, rule]) => (flags.match(/\S+/g) ?? []).map((flag) => [flag, rule])));
}
