import { statesError } from "../../core/errors/fallback/error-line.ts";
import { printable } from "../../core/text/printable.ts";
import { isPiped, type Step } from "../../relay/grants/command-line.ts";
import { mayBeTestPass } from "../../relay/runners/may-be-pass.ts";
import { NothingToReport, type ShellEvent } from "./event.ts";

/**
 * A pipe into a filter such as `tail` hides the exit code. The output then shows an error (`hidden`) or passing tests
 * (`filtered`).
 */
export type CommandOutcome = "failed" | "hidden" | "passed" | "filtered";

export const FILTER =
  /^(?:tail|head|cat|tee|[ef]?grep|rg|sed|awk|cut|sort|uniq|tr|less|more|findstr|select(?:-object|-string)?|out-string|tee-object)$/;
/** These show a file or a list, so an error in their output is not theirs. */
const VIEWER =
  /^(?:cat|tail|head|[ef]?grep|rg|sed|awk|diff|jq|nl|echo|printf|get-content|git (?:log|show|diff|grep|blame))(?: |$)/;
/** These exit with 1 to say "no". */
const QUESTION =
  /^(?:[ef]?grep|rg|pgrep|findstr|diff|cmp|test|\[\[?|which|type|command -v|git (?:diff|grep|check-ignore|merge-base))(?: |$)/;
/** Failures in the words of test runners and system tools, which `statesError` does not match. */
const FAILURE =
  /^\W{0,4}(?:FAIL(?:ED)?|not ok|npm (?:error|ERR!))\b|: (?:No such file or directory|Permission denied|(?:command )?not found)$/m;

/** Classifies how a command ended. Throws `NothingToReport` when the result is of no use to memory. */
export function triage({ exitCode, output }: ShellEvent, steps: Step[]): CommandOutcome {
  if (steps.some(isOurs) || /^Dejabug: /m.test(output)) throw new NothingToReport("The command is Dejabug's own.");
  const last = steps.at(-1);
  const source = steps.findLast((step) => !isPiped(step));
  const isFiltered = last !== undefined && isPiped(last) && FILTER.test(last.program);

  if (exitCode !== 0) {
    if (output.trim() === "") throw new NothingToReport("The command printed nothing.");
    // In `npm test && grep …` the 1 may be the first command's.
    const isAnswer = exitCode === 1 && isKind(QUESTION, last);
    if (
      isAnswer &&
      (steps.every((step) => isKind(QUESTION, step) || isKind(VIEWER, step) || step.program === "cd") ||
        !containsError(output))
    )
      throw new NothingToReport("The command's exit code is an answer, not a failure.");
    return "failed";
  }
  if (isFiltered && !isKind(VIEWER, source)) {
    if (containsError(output)) return "hidden";
    if (mayBeTestPass(output)) return "filtered";
  }
  if (steps.slice(1).every(({ joint }) => joint === "&&")) return "passed";
  throw new NothingToReport("The exit code is only that of the line's last command, so it proves no pass.");
}

function isKind(kind: RegExp, step: Step | undefined): boolean {
  return step !== undefined && kind.test(`${step.program} ${step.argv[1] ?? ""}`);
}

function isOurs({ program, argv }: Step): boolean {
  return program === "dejabug" || (program === "node" && argv[1] === process.argv[1]);
}

function containsError(output: string): boolean {
  const text = printable(output);
  const lines = text.split("\n").map((line) => line.slice(0, 1_000));
  return FAILURE.test(text) || lines.some(statesError);
}
