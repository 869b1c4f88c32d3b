// What the recorders write. The program under test can write there too, so all of it is parsed.

import * as z from "zod";
import type { Value } from "../../core/debug/value.ts";
import { BOUNDS } from "./plan.ts";

/** A recorder stays below these, so a record that does not is left out. */
const MOST = { sites: 50_000, steps: 3 * BOUNDS.steps, statements: 3 * BOUNDS.statements, calls: 2 * BOUNDS.calls };

/** A value as it was at one moment. Two with the same `id` were the same object. */
export interface Snapshot extends Value {
  id?: number | undefined;
  members?: { name: string; value: Snapshot }[] | undefined;
}

export const Snapshot: z.ZodType<Snapshot> = z.object({
  kind: z.enum(["string", "plain", "list", "record"]),
  text: z.string(),
  id: z.number().optional(),
  omitted: z.number().optional(),
  get members() {
    return z.array(z.object({ name: z.string(), value: Snapshot })).optional();
  },
});

/** A line of `functions-*.jsonl`. `key` is the same in every process of a run. */
export const FunctionRecord = z.object({
  key: z.string(),
  /** Absolute. */
  file: z.string(),
  name: z.string(),
  line: z.int(),
  endLine: z.int(),
  params: z.array(z.string()),
});
export type FunctionRecord = z.infer<typeof FunctionRecord>;

/** Times are readings of one counter for each thread or process. A step with a name wrote that variable. */
const Step = z.object({ at: z.number(), site: z.int(), name: z.string().optional(), value: Snapshot.optional() });
export type Step = z.infer<typeof Step>;

export const CallRecord = z.object({
  fn: z.string(),
  at: z.number(),
  /** Absent if it had not ended. */
  end: z.number().optional(),
  /** Milliseconds since the epoch. */
  clock: z.number(),
  /** The `at` of the nearest recorded call that made this one or, with `isCallback`, that scheduled it. */
  parent: z.number().optional(),
  isCallback: z.boolean().optional(),
  /** The parent's line at that moment. */
  from: z.int().optional(),
  self: Snapshot.optional(),
  args: z.array(Snapshot),
  result: Snapshot.optional(),
  threw: Snapshot.optional(),
  steps: z.array(Step).max(MOST.steps),
  skippedSteps: z.number().optional(),
  /** Its objects were read when the test ended, and may have changed since the call. */
  isLate: z.boolean().optional(),
});
export type CallRecord = z.infer<typeof CallRecord>;

/** For each function's key: how often it was called, and then the sites that ran. */
const Coverage = z.record(z.string(), z.array(z.number()).max(MOST.sites));
export type Coverage = z.infer<typeof Coverage>;

/** What ran from the start of one statement of test code to the start of the next. */
const Segment = z.object({ at: z.number(), file: z.string().optional(), line: z.int(), coverage: Coverage });
export type SegmentRecord = z.infer<typeof Segment>;

const Thrown = z.object({
  type: z.string(),
  message: z.string(),
  actual: Snapshot.optional(),
  expected: Snapshot.optional(),
  /** When it left the test's code. What ran later is cleaning up. */
  at: z.number().optional(),
});
export type Thrown = z.infer<typeof Thrown>;

/** A `unit-*.json`: a test that failed or had not ended, or all that one thread ran outside tests. */
export const UnitRecord = z.object({
  process: z.string(),
  /** Absent outside tests. */
  name: z.string().optional(),
  file: z.string().optional(),
  hasFailed: z.boolean(),
  hasTests: z.boolean(),
  startedAt: z.number(),
  endedAt: z.number(),
  /** False when it was too long to record as one test among many. */
  isComplete: z.boolean(),
  callCount: z.number(),
  error: Thrown.optional(),
  segments: z.array(Segment).max(MOST.statements),
  calls: z.array(CallRecord).max(MOST.calls),
});
export type UnitRecord = z.infer<typeof UnitRecord>;

/** A line of `passed-*.jsonl`. Its calls are a few samples, without steps. */
export const PassedRecord = z.object({
  name: z.string(),
  file: z.string().optional(),
  coverage: Coverage,
  calls: z.array(CallRecord),
});
export type PassedRecord = z.infer<typeof PassedRecord>;
