import * as z from "zod/mini";
import { parseJson } from "../../core/json.ts";
import { Silence } from "./silence.ts";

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
/** From the command's end to our start. */
const HANDOVER_MS = 100;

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
  if (!payload) throw new Silence("The input is not a PostToolUse or PostToolUseFailure event of Bash or PowerShell.");
  const { hook_event_name: name, cwd, tool_input, tool_response: response, error = "", duration_ms = 0 } = payload;
  if (tool_input.run_in_background || response?.backgroundTaskId)
    throw new Silence("The command is in the background.");
  // Claude Code counts the 1 of a grep or a diff as a success, and says so here.
  if (response?.returnCodeInterpretation) throw new Silence("The command's exit code is an answer, not a failure.");

  const exitCode = name === "PostToolUse" ? response && 0 : Number(EXIT_CODE.exec(error)?.[1]) || undefined;
  if (exitCode === undefined) throw new Silence("The command has no exit code, so it never ran to its end.");
  if (payload.is_interrupt || response?.interrupted || STOPPED.includes(exitCode))
    throw new Silence("The command was interrupted.");

  const output = exitCode
    ? error.replace(EXIT_CODE, "")
    : [response?.stdout, response?.stderr].filter(Boolean).join("\n");
  const startedAt = Date.now() - process.uptime() * 1_000 - HANDOVER_MS - duration_ms;
  return { name, line: tool_input.command, cwd, exitCode, output, startedAt };
}
