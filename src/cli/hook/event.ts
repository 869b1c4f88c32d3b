import * as z from "zod/mini";
import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import { parseJson } from "../../core/json.ts";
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
const INPUT_MS = 5_000;
const MORE_MS_WHEN_LONG = 10_000;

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

  const output = exitCode
    ? error.replace(EXIT_CODE, "")
    : [response?.stdout, response?.stderr].filter(Boolean).join("\n");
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
