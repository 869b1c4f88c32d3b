import { homedir } from "node:os";
import { isAbsolute, normalize, resolve, sep } from "node:path";
import * as z from "zod/mini";
import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import { statesError } from "../../core/errors/fallback/error-line.ts";
import { parseJson } from "../../core/json.ts";
import { printable } from "../../core/text/printable.ts";
import { dropOutputFilters, isPiped, type Step, tryParseCommandLine } from "../../relay/grants/command-line.ts";
import { findRootAround, type Root, tryRealPath } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { mayBeTestPass } from "../../relay/runners/may-be-pass.ts";
import type { JsonCondenser } from "../input/json-condenser.ts";
import { readPieces } from "../input/text.ts";

const flag = z.optional(z.boolean());
const text = z.optional(z.string());

const Payload = z.object({
  hook_event_name: z.enum(["PostToolUse", "PostToolUseFailure"]),
  tool_name: z.enum(["Bash", "PowerShell"]),
  cwd: z.string(),
  tool_input: z.object({ command: z.string(), run_in_background: flag }),
  duration_ms: z.optional(z.number()),
  error: text,
  is_interrupt: flag,
  tool_response: z.optional(
    z.object({ stdout: text, stderr: text, interrupted: flag, backgroundTaskId: text, returnCodeInterpretation: text }),
  ),
});

const EXIT_CODE = /^Exit code (-?\d+)(?:\r?\n|$)/;
/** A shell's codes for SIGHUP, SIGINT, SIGKILL, SIGPIPE and SIGTERM. */
const STOPPED = [129, 130, 137, 141, 143];
/** The estimated time between the command's end and this process's start. */
const HANDOVER_MS = 100;

/** Up to here, parsing it whole is quicker than loading the streaming parser. */
const SHORT_CHARS = 1024 * 1024;
export const INPUT_MS = 5_000;
export const MORE_MS_WHEN_LONG = 10_000;

/** A shell command that Claude Code ran to its end. */
export interface ShellEvent {
  name: z.infer<typeof Payload>["hook_event_name"];
  line: string;
  cwd: string;
  exitCode: number;
  output: string;
  startedAt: number;
}

export function parseEvent(input: string): ShellEvent {
  const payload = parseJson(Payload, input);
  if (!payload)
    throw new NothingToReport("The input is not a PostToolUse or PostToolUseFailure event of Bash or PowerShell.");
  const { hook_event_name: name, cwd, tool_input, tool_response: response, error = "", duration_ms = 0 } = payload;
  if (tool_input.run_in_background || response?.backgroundTaskId)
    throw new NothingToReport("The command is in the background.");
  // Claude Code counts the 1 of a grep or a diff as a success, and says so here.
  if (response?.returnCodeInterpretation)
    throw new NothingToReport("The command's exit code is an answer, not a failure.");

  const exitCode = name === "PostToolUse" ? response && 0 : Number(EXIT_CODE.exec(error)?.[1]) || undefined;
  if (exitCode === undefined) throw new NothingToReport("The command has no exit code, so it never ran to its end.");
  if (payload.is_interrupt || response?.interrupted || STOPPED.includes(exitCode))
    throw new NothingToReport("The command was interrupted.");

  const printed = [response?.stdout, response?.stderr].filter(Boolean);
  const output = exitCode ? error.replace(EXIT_CODE, "") : printed.join("\n");
  const startedAt = Date.now() - process.uptime() * 1_000 - HANDOVER_MS - duration_ms;
  return { name, line: tool_input.command, cwd, exitCode, output, startedAt };
}

/** Ends the hook with no output. The message gives the reason, which only `--verbose` shows. */
export class NothingToReport extends Error {}

/** Reads the event's JSON, condensing a long output. `extraMs` is the extra time that a long one is allowed. */
export async function readPayload(): Promise<{ json: string; extraMs: number }> {
  let short = "";
  let condenser: JsonCondenser | undefined;
  const reading = readPieces(process.stdin, (piece) => {
    if (!condenser && short.length + piece.length > SHORT_CHARS) {
      const { createCondenser }: typeof import("./long-payload.ts") = require("./long-payload.ts");
      condenser = createCondenser();
      condenser.push(short);
    }
    if (condenser) condenser.push(piece);
    else short += piece;
  });

  await withinDeadline(reading, INPUT_MS);
  const extraMs = condenser ? MORE_MS_WHEN_LONG : 0;
  await withDeadline(reading, extraMs, "The input did not end in time.");
  return { json: condenser ? (condenser.text() ?? "") : short, extraMs };
}

/**
 * A pipe into a filter such as `tail` hides the exit code. The output then shows an error (`hidden`) or passing tests
 * (`filtered`).
 */
export type CommandOutcome = "failed" | "hidden" | "passed" | "filtered";

const FILTER =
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
    const onlyLooks = (step: Step): boolean => isKind(QUESTION, step) || isKind(VIEWER, step) || step.program === "cd";
    if (isAnswer && (steps.every(onlyLooks) || !containsError(output)))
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

const CHANGES_FOLDER = /^(?:cd|pushd|popd|chdir|set-location|push-location|sl)$/;

/** The checkout that a command ran in, and the command as the relay and `dejabug run` name it. */
export function locateCommand(event: ShellEvent, steps: Step[]): { root: Root; command: Command } {
  const folder = findWorkingFolder(event, steps);
  const root = findRootAround(folder);
  const cwd = tryRealPath(folder) ?? folder;
  const unfiltered = dropOutputFilters(event.line, FILTER);
  const line = tryParseCommandLine(unfiltered);
  const [file, ...args] = line && !line.needsShell ? line.argv : [];
  if (line && file) return { root, command: { argv: [file, ...args], cwd, env: line.env } };
  const rest = unfiltered.trim().replace(/^cd\s[^&]+&&\s*| 2>&1$/g, "");
  return { root, command: { argv: ["/bin/sh", "-c", rest], cwd, env: {} } };
}

/**
 * The folder that the command ran in. Throws if a `cd` cannot be followed, since a wrong guess could send errors to
 * another workspace.
 */
function findWorkingFolder({ cwd, exitCode }: ShellEvent, [first, ...rest]: Step[]): string {
  if (!isAbsolute(cwd)) throw new NothingToReport("The event names no folder.");
  const unknown = (): Error => new NothingToReport("The command changes folder in a way that cannot be followed.");
  if (rest.some(({ program }) => CHANGES_FOLDER.test(program))) throw unknown();
  if (!first || !CHANGES_FOLDER.test(first.program)) return cwd;
  const [, typed, extra] = first.argv;
  if (!typed || extra || /^-|[$`*?]/.test(typed)) throw unknown();

  const target = normalize(typed.replace(/^~(?=\/|$)/, homedir)).replace(/(?<=.)[/\\]$/, "");
  // After a success, the event may name the folder that the command has moved to.
  if (exitCode === 0 && !isAbsolute(target)) {
    const name = target.replace(/^(?:\.\.(?:[/\\]|$))+/, "");
    if (name === "") throw unknown();
    if (cwd.endsWith(sep + name)) {
      if (resolve(cwd, target) !== cwd && tryRealPath(resolve(cwd, target))) throw unknown();
      return cwd;
    }
  }
  return resolve(cwd, target);
}
