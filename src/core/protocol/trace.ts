import * as z from "zod";
import { Launch, LIMITS, NamedError, RunReport, TimeoutMs, TriggerSpec, WaitMs } from "./debugging.ts";

// As with probes, values are rendered and redacted by the relay, and the tool reference shows these descriptions.

export const MAX_SUSPECTS = 5;

export const Suspect = z.object({
  file: z.string(),
  line: z.number(),
  function: z.string(),
  why: z.string(),
  code: z.string().optional(),
  values: z.record(z.string(), z.string()).optional(),
  call: z.number().optional(),
});
export type Suspect = z.infer<typeof Suspect>;

const TracedFailure = z.object({
  test: z.string().optional(),
  file: z.string().optional(),
  line: z.number().optional(),
  code: z.string().optional(),
  error: z.string(),
  actual: z.string().optional(),
  expected: z.string().optional(),
});
export type TracedFailure = z.infer<typeof TracedFailure>;

const Lines = z.array(z.string());

export const TraceReport = z.object({
  status: RunReport.shape.status.optional(),
  exit_code: RunReport.shape.exit_code,
  trace_id: z.string().optional().describe("For looking closer, for half an hour."),
  failure: TracedFailure.nullable().optional().describe("The first test or the script that failed. Null if none did."),
  suspects: z
    .array(Suspect)
    .optional()
    .describe("Up to five functions, best first, each with its most suspect `line`, the `values` there and a `call`."),
  calls: Lines.optional().describe("The project's calls that led to the failure, each with its number, nested."),
  other_failures: Lines.optional().describe("Other tests that failed. Name one as `test` to trace it."),
  function: z.string().optional().describe("The function that was asked for, and where it is."),
  failing: Lines.optional().describe("Its calls in failing tests."),
  passing: Lines.optional().describe("Its first call in some of the tests that passed."),
  only_failing: Lines.optional().describe("Its lines and branches that ran in no passing test."),
  only_passing: Lines.optional().describe("Those that ran in passing tests and not in the failing one."),
  call: z.string().optional().describe("The call that was asked for."),
  callers: Lines.optional().describe("The calls that led to it, innermost first."),
  lines: Lines.optional().describe("Each line that it ran, with the branch taken, the calls made and what it wrote."),
  origin: Lines.optional().describe("Each place that the value passed through, from the last to where it was made."),
  trigger: RunReport.shape.trigger,
  output: RunReport.shape.output,
  notes: RunReport.shape.notes,
  next: z.string().optional(),
});
export type TraceReport = z.infer<typeof TraceReport>;

/** What `debug_error` shows of a trace. */
export const TraceSummary = TraceReport.pick({ trace_id: true, suspects: true, calls: true });
export type TraceSummary = z.infer<typeof TraceSummary>;

/** Empty when the trace has nothing to show. */
export function summariseTrace({ trace_id, suspects, calls }: TraceReport): TraceSummary {
  return suspects?.length ? { trace_id, suspects, calls } : {};
}

/** With none of these, a trace's first answer is given again. */
export const CloserLook = z.object({
  test: z.string().min(1).max(500).optional(),
  function: z.string().min(1).max(500).optional(),
  call: z.int().min(1).optional(),
  origin: z.string().min(1).max(500).optional(),
});
export type CloserLook = z.infer<typeof CloserLook>;

export const TRACE_OPERATIONS = {
  trace: {
    input: Launch.extend({
      test: CloserLook.shape.test,
      trigger: TriggerSpec.strip().optional(),
      pasted: NamedError.optional(),
      timeoutMs: TimeoutMs.optional(),
      waitMs: WaitMs.default(LIMITS.waitMs),
    }),
    output: TraceReport.extend({
      /** The redacted part of the command's output that explains its failure. */
      printed: z.string().optional(),
    }),
  },
  read_trace: { input: CloserLook.extend({ traceId: z.string().max(100) }), output: TraceReport },
} as const;
