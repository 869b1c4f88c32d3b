import * as z from "zod";

export const MAX_CHANGES = 40;
/** The limit for all of one fix's edits. A longer fix would crowd the evidence out of an answer. */
export const MAX_EDIT_CHARS = 3_000;

/** `old_string` is in the file exactly once, so any editor can apply it. */
export const Edit = z.object({ file: z.string(), old_string: z.string(), new_string: z.string() });
export type Edit = z.infer<typeof Edit>;

/** A proposed edit. With a `line`, `old_string` need not be unique, and an empty one inserts before that line. */
export const Change = Edit.extend({ line: z.int().min(1).optional(), column: z.int().min(1).optional() });
export type Change = z.infer<typeof Change>;

export const VERIFICATIONS = ["checked", "failed_check", "not_checked"] as const;

export const CheckedChanges = z.object({
  verification: z.enum(VERIFICATIONS),
  /** Which check passed or failed, or why none was made. */
  check: z.string(),
  edits: z.array(Edit),
  diff: z.string().optional(),
});
export type CheckedChanges = z.infer<typeof CheckedChanges>;
