import * as z from "zod";
import { Change, CheckedChanges, MAX_CHANGES } from "../fixes/change.ts";
import { BISECT_OPERATIONS } from "./bisect.ts";
import { BROWSER_OPERATIONS } from "./browser.ts";
import { CAPTURE_OPERATIONS } from "./capture.ts";
import { DEBUGGING_OPERATIONS, LIMITS, Path } from "./debugging.ts";
import { Excerpt, INQUIRY_ITEMS, Inquiry, LineNumber, Source, Surroundings, Unread } from "./evidence.ts";
import { INSTRUMENT_OPERATIONS } from "./instruments.ts";
import { PROOF_OPERATIONS } from "./proof.ts";
import { SETUP_OPERATIONS } from "./setup.ts";
import { TRACE_OPERATIONS } from "./trace.ts";

const MAX_DRIFT_FILES = 100;

/** How far commits have changed one file since some time. A file that they deleted has no lines. */
export const Drift = z.object({ changedLines: z.int().min(0), lines: z.int().min(0) });
export type Drift = z.infer<typeof Drift>;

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
  file_drift: {
    input: z.object({
      files: z.array(z.object({ path: z.string().min(1).max(4096), since: z.number().min(0) })).max(MAX_DRIFT_FILES),
    }),
    /** In the order asked, with null where it cannot be told. */
    output: z.object({ drifts: z.array(Drift.nullable()).max(MAX_DRIFT_FILES) }),
  },
  ...INSTRUMENT_OPERATIONS,
  ...PROOF_OPERATIONS,
  ...BISECT_OPERATIONS,
  ...DEBUGGING_OPERATIONS,
  ...TRACE_OPERATIONS,
  ...CAPTURE_OPERATIONS,
  ...SETUP_OPERATIONS,
} as const;

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["output"]>;

/** The same table, typed so that a generic name still links its input to its output. */
export const SCHEMAS: {
  [Name in OperationName]: { input: z.ZodType<InputOf<Name>>; output: z.ZodType<OutputOf<Name>> };
} = OPERATIONS;

/** These answer from the relay's memory, or by reading a few files. Any other may wait on a program, or read every file. */
const QUICK_OPERATIONS: ReadonlySet<string> = new Set<OperationName>([
  "read_file",
  "gather_evidence",
  "tree_state",
  "check_fixes",
  "file_drift",
  "list_instruments",
  "find_fix",
  "capture_status",
  "read_capture",
  "describe_setup",
  "describe_relay",
]);

/** How long a relay has to answer. */
export function getDeadlineMs(operation: string): number {
  return QUICK_OPERATIONS.has(operation) ? 10_000 : LIMITS.waitMs + 3_000;
}

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
