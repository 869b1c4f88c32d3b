import * as z from "zod";
import { DEBUGGING_OPERATIONS, LIMITS } from "./debugging.ts";

const Path = z.string().min(1).max(4096);
const LineNumber = z.int().min(1);

/** A run of a file's lines, redacted. `path` is relative to the root, with forward slashes. */
export const Excerpt = z.object({
  path: Path,
  startLine: LineNumber,
  lines: z.array(z.string()),
  totalLines: z.int(),
});
export type Excerpt = z.infer<typeof Excerpt>;

export const Source = Excerpt.extend({
  failingLine: LineNumber.optional(),
  /** The path as the error spelt it, when only its end matched this file. */
  guessedFrom: z.string().optional(),
});
export type Source = z.infer<typeof Source>;

export const Unread = z.object({ path: z.string(), reason: z.string() });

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
    }),
    output: z.object({
      sources: z.array(Source).max(20),
      unread: z.array(Unread).max(20),
      /** Changes when the checkout's files do. Absent where that could not be told. */
      treeState: z.string().max(64).optional(),
      cwdIgnored: z.string().optional(),
    }),
  },
  ...DEBUGGING_OPERATIONS,
} as const;

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = z.infer<(typeof OPERATIONS)[Name]["output"]>;

/** The same table, typed so that a generic name still links its input to its output. */
export const SCHEMAS: {
  [Name in OperationName]: { input: z.ZodType<InputOf<Name>>; output: z.ZodType<OutputOf<Name>> };
} = OPERATIONS;

/** How long a relay has to answer. Whatever involves a program may wait on it. */
export function deadlineOf(operation: string): number {
  return Object.hasOwn(DEBUGGING_OPERATIONS, operation) ? LIMITS.waitMs + 3_000 : 10_000;
}

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
