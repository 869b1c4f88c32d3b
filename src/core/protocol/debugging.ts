import * as z from "zod";
import { Gist } from "../errors/likeness.ts";

// What the relay is asked to run, and what it answers. Values are rendered and redacted there, so answers pass
// through the gateway as they are, and the tool reference is generated from these descriptions.

export const LIMITS = { probes: 10, expressions: 10, waitMs: 45_000, runMs: 600_000 } as const;

export const NamedError = z.object({ signature: z.string().max(100), gist: Gist.optional() });

// The fields that many operations have.
export const Path = z.string().min(1).max(4096);
/** How long a command may run. */
export const TimeoutMs = z.int().min(1).max(LIMITS.runMs);
/** How long one call may wait for it. */
export const WaitMs = z.int().min(0).max(LIMITS.waitMs);
/** The wait is over, and the work goes on. The same call collects it. */
export const Pending = z.object({ status: z.literal("pending") });

const LineNumber = z.int().min(1).max(100_000_000);
const Code = z.string().min(1).max(2_000);
const Strings = z.record(z.string().max(256), z.string().max(8_000));
const Locals = z.record(z.string(), z.string());

export const Launch = z.object({
  /** A whole command line, or with `args` only the program. */
  command: z.string().min(1).max(8_000),
  args: z.array(z.string().max(8_000)).max(200).optional(),
  cwd: Path.optional(),
  env: Strings.optional(),
});
export type Launch = z.infer<typeof Launch>;

export const TriggerSpec = z.strictObject({
  url: z.string().max(4096),
  method: z
    .string()
    .regex(/^[A-Za-z]{1,16}$/)
    .optional(),
  body: z.string().max(100_000).optional(),
  headers: Strings.optional(),
});
export type TriggerSpec = z.infer<typeof TriggerSpec>;

/** It names a file and a line, or a function. A file and a line then tell functions of one name apart. */
const ProbeSpec = z.strictObject({
  file: Path.optional(),
  line: LineNumber.optional(),
  function: z
    .string()
    .regex(/^[^\0\n]{1,200}$/)
    .optional(),
  whole: z.array(Code).max(LIMITS.expressions).optional(),
  expressions: z.array(Code).max(LIMITS.expressions).optional(),
  condition: z.string().max(2_000).optional(),
});
export type ProbeSpec = z.infer<typeof ProbeSpec>;

const FrameReport = z.object({
  file: z.string(),
  line: z.number(),
  function: z.string(),
  code: z.string().optional(),
  locals: Locals.optional(),
});
export type FrameReport = z.infer<typeof FrameReport>;

const ExceptionReport = z.object({ type: z.string(), message: z.string(), frames: z.array(FrameReport) });
export type ExceptionReport = z.infer<typeof ExceptionReport>;

const HitReport = z.object({
  hit: z.number(),
  test: z.string().optional(),
  outcome: z.enum(["running", "passed", "failed", "skipped"]).optional(),
  locals: Locals.optional(),
  changed: Locals.optional(),
  expressions: Locals.optional(),
  result: z.string().optional(),
  whole: Locals.optional(),
});
export type HitReport = z.infer<typeof HitReport>;

const ProbeReport = z.object({
  file: z.string(),
  line: z.number(),
  function: z.string().optional(),
  count: z.number(),
  hits: z.array(HitReport).optional(),
  why_not: z.string().optional(),
});
export type ProbeReport = z.infer<typeof ProbeReport>;

export const RunReport = z.object({
  status: z
    .enum(["exited", "stopped", "timed_out", "pending"])
    .describe("`stopped` after the trigger was answered. With `pending`, send the same call again to go on waiting."),
  exit_code: z.number().optional().describe("How the command ended."),
  signal: z.string().optional().describe("The signal that ended it instead."),
  test: z.string().optional().describe("The test that `exception` is from."),
  exception: ExceptionReport.optional().describe(
    "What made it fail. Each own-code frame has `file`, `line`, `function` and `locals`, innermost first.",
  ),
  cause: ExceptionReport.optional().describe("The exception that led to that one."),
  other_exception: ExceptionReport.optional().describe("Another that the output reports."),
  running_at: z.array(FrameReport).optional().describe("Where it was when its time ran out."),
  probes: z
    .array(ProbeReport)
    .optional()
    .describe("Hits, failing tests' first: `test`, `locals` or what `changed`, and `result`. With none, `why_not`."),
  trigger: z
    .object({ status: z.number().optional(), body: z.string().optional(), error: z.string().optional() })
    .optional()
    .describe("The server's answer."),
  output: z.string().optional().describe("The end of what it printed."),
  notes: z.array(z.string()).optional().describe("Anything that was cut, ignored or out of reach."),
});
export type RunReport = z.infer<typeof RunReport>;

const name = z.string().describe("The target's name.");

export const TargetState = z.object({
  name,
  state: z.enum(["paused", "running", "exited"]).describe("What the program is doing now."),
  reason: z.enum(["entry", "breakpoint", "step", "exception", "pause"]).optional().describe("Why it is paused."),
  breakpoint_id: z.string().optional().describe("The breakpoint that it stopped at."),
  exception: z.object({ className: z.string(), description: z.string() }).optional().describe("What was thrown."),
  file: z.string().optional().describe("The innermost own-code frame's file."),
  line: z.number().optional().describe("Its line, counting from 1."),
  lineNumber: z.number().optional().describe("The same line, counting from 0."),
  columnNumber: z.number().optional().describe("Its column, counting from 0."),
  source: z.string().optional().describe("The lines around it, numbered."),
  locals: Locals.optional().describe("Its variables, two levels deep."),
  stack: z.array(z.string()).optional().describe("Own-code frames, each with the number that `frame` takes."),
  thread: z.string().optional().describe("The process or thread that is paused."),
  exit_code: z.number().optional().describe("How the command ended."),
  signal: z.string().optional().describe("The signal that ended it instead."),
  not_hit: z
    .array(z.object({ breakpoint_id: z.string(), at: z.string(), why_not: z.string() }))
    .optional()
    .describe("When it is not paused: each breakpoint that has never fired, and why."),
  logs: z.array(z.string()).optional().describe("What logpoints have said since the last answer."),
  output: z.string().optional().describe("What it has printed since the last answer."),
  notes: z.array(z.string()).optional().describe("Anything that was cut, ignored or out of reach."),
});
export type TargetState = z.infer<typeof TargetState>;

const MOVES = ["continue", "resume", "pause", "wait", "over", "into", "out"] as const;
export type Move = (typeof MOVES)[number];

export function isStep(move: Move): move is "over" | "into" | "out" {
  return move === "over" || move === "into" || move === "out";
}

export const ExceptionMode = z.enum(["none", "uncaught", "all"]);
export type ExceptionMode = z.infer<typeof ExceptionMode>;

const OfTarget = z.object({ name: z.string().min(1).max(64) });
const InFrame = OfTarget.extend({ frame: z.int().min(0).default(0) });

export const DEBUGGING_OPERATIONS = {
  probe: {
    input: Launch.extend({
      probes: z.array(ProbeSpec.strip()).max(LIMITS.probes).optional(),
      trigger: TriggerSpec.strip().optional(),
      /** The error that `debug_error` was given with this command. */
      pasted: NamedError.optional(),
      timeoutMs: TimeoutMs.optional(),
      waitMs: WaitMs.default(LIMITS.waitMs),
    }),
    output: RunReport,
  },
  start_target: {
    /** With neither, the target of that name starts again. */
    input: OfTarget.extend({
      launch: Launch.optional(),
      attach: z.object({ port: z.int().min(1).max(65_535), page: z.string().max(2_000).optional() }).optional(),
    }),
    output: TargetState,
  },
  stop_target: { input: OfTarget, output: TargetState },
  move_target: { input: OfTarget.extend({ move: z.enum(MOVES), waitMs: WaitMs }), output: TargetState },
  set_breakpoint: {
    input: OfTarget.extend({
      file: Path.optional(),
      urlRegex: z.string().max(500).optional(),
      line: LineNumber,
      condition: Code.optional(),
      logMessage: Code.optional(),
    }),
    output: z.object({
      name,
      breakpoint_id: z.string().describe("For `remove_breakpoint`."),
      at: z.string().describe("The file and the line, counting from 1, where it took hold or will."),
      verified: z.boolean().describe("False until its file is loaded."),
      notes: TargetState.shape.notes,
    }),
  },
  remove_breakpoint: {
    input: OfTarget.extend({ id: z.string().max(64).optional() }),
    output: z.object({ name, breakpoints: z.array(z.string()).describe("Those that are left.") }),
  },
  set_exceptions: {
    input: OfTarget.extend({ mode: ExceptionMode }),
    output: z.object({ name, state: ExceptionMode.describe("Which exceptions now pause it.") }),
  },
  read_variables: {
    input: InFrame.extend({ path: z.string().max(1_000).optional() }),
    output: z.object({
      name,
      frame: z.string().describe("The frame that was read."),
      source: TargetState.shape.source,
      variables: Locals.describe("Its variables, or the members of the value at `path`."),
    }),
  },
  evaluate: {
    input: InFrame.extend({ expression: Code }),
    output: z.object({ name, value: z.string().describe("The result, two levels deep.") }),
  },
} as const;
