import { optionsOfKind, parseArguments } from "../../runners/arguments.ts";
import type { TestRun } from "../../runners/runner.ts";
import type { Added } from "./options.ts";
import { explain } from "./words.ts";

/** Whether the words before an added word could make the runner take it for something else than it seems. */
export function objectionToOrder(added: Added, granted: TestRun, run: TestRun): string | undefined {
  const { args, runner } = run;
  const { options: table, selection } = runner;
  const ownCount = args.length - added.args.length;
  const own = parseArguments(args.slice(0, ownCount), table);
  // The project's settings count too: they can add pytest's `--pyargs`.
  const [changing] = optionsOfKind(granted, "unclear");
  if (changing) return `more arguments after ${changing.flag}, which changes how they are read`;

  const last = own.options.at(-1);
  if (last && last.value === undefined && parseArguments([last.flag, "--"], table).options[0]?.value)
    return `more arguments after ${last.flag}, which would take one as its value`;

  if (selection.needsOptionsFirst) {
    // The value of an unknown option may be an operand: `node --flag deploy.js --test` runs a script.
    const unsure = optionsOfKind(own, "unknown").map(({ value }) => args.indexOf(value ?? "--"));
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
