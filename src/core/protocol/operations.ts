import * as z from "zod";
import { Change, CheckedChanges, MAX_CHANGES } from "../fixes/change.ts";
import { BROWSER_OPERATIONS } from "./browser.ts";
import { CAPTURE_OPERATIONS, WAITING_CAPTURE_OPERATIONS } from "./capture.ts";
import { DEBUGGING_OPERATIONS, LIMITS } from "./debugging.ts";
import { DRIFT_OPERATIONS } from "./drift.ts";
import { Excerpt, INQUIRY_ITEMS, Inquiry, Source, Surroundings, Unread } from "./evidence.ts";
import { HISTORY_OPERATIONS } from "./history.ts";
import { INSTRUMENT_OPERATIONS, MARKING_OPERATIONS } from "./instruments.ts";
import { PROOF_OPERATIONS, RUNNING_PROOF_OPERATIONS } from "./proof.ts";
import { RUNNING_SETUP_OPERATIONS, SETUP_OPERATIONS } from "./setup.ts";
import { TRACE_OPERATIONS } from "./trace.ts";

const Path = z.string().min(1).max(4096);
const LineNumber = z.int().min(1);

/** All that a gateway can ask of a relay. The relay checks each against its own grants. */
export const OPERATIONS = {
  read_file: {
    input: z.object({ path: Path, startLine: LineNumber.optional(), endLine: LineNumber.optional() }),
    output: Excerpt.extend({ shortenedLines: z.array(LineNumber) }),
  },
  gather_evidence: {
    input: z.object({
      /** Places as the error spells them, most telling first. */
      locations: z.array(z.object({ file: Path, line: LineNumber, folder: z.string().max(4096).optional() })).max(50),
      filePath: Path.optional(),
      cwd: Path.optional(),
      /** A line that the error states without naming its file. */
      statedLine: LineNumber.optional(),
      /** The text's most telling words. They find the place in a file, and with `maySearch` the file as well. */
      terms: z
        .array(z.string().min(1).max(100))
        .max(2 * INQUIRY_ITEMS)
        .optional(),
      maySearch: z.boolean().optional(),
      inquiry: Inquiry.optional(),
    }),
    output: Surroundings.extend({
      sources: z.array(Source).max(20),
      unread: z.array(Unread).max(20),
      /** Changes when the checkout's files do. Absent where that could not be told. */
      treeState: z.string().max(64).optional(),
      cwdIgnored: z.string().optional(),
    }),
  },
  tree_state: { input: z.object({}), output: z.object({ treeState: z.string().max(64) }) },
  check_fixes: {
    input: z.object({ fixes: z.array(z.array(Change).min(1).max(MAX_CHANGES)).max(10), cwd: Path.optional() }),
    output: z.object({ checks: z.array(CheckedChanges) }),
  },
  ...BROWSER_OPERATIONS,
  ...DRIFT_OPERATIONS,
  ...INSTRUMENT_OPERATIONS,
  ...MARKING_OPERATIONS,
  ...PROOF_OPERATIONS,
  ...DEBUGGING_OPERATIONS,
  ...TRACE_OPERATIONS,
  ...CAPTURE_OPERATIONS,
  ...WAITING_CAPTURE_OPERATIONS,
  ...SETUP_OPERATIONS,
  ...RUNNING_SETUP_OPERATIONS,
  ...HISTORY_OPERATIONS,
} as const;

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["output"]>;

/** The same table, typed so that a generic name still links its input to its output. */
export const SCHEMAS: {
  [Name in OperationName]: { input: z.ZodType<InputOf<Name>>; output: z.ZodType<OutputOf<Name>> };
} = OPERATIONS;

/** Whatever involves a program may wait on it. */
const SLOW_OPERATIONS = {
  ...DEBUGGING_OPERATIONS,
  ...TRACE_OPERATIONS,
  ...RUNNING_PROOF_OPERATIONS,
  ...WAITING_CAPTURE_OPERATIONS,
  ...MARKING_OPERATIONS,
  ...BROWSER_OPERATIONS,
  ...RUNNING_SETUP_OPERATIONS,
};

/** How long a relay has to answer. */
export function deadlineOf(operation: string): number {
  return Object.hasOwn(SLOW_OPERATIONS, operation) ? LIMITS.waitMs + 3_000 : 10_000;
}

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
