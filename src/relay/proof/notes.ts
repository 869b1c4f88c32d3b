import * as z from "zod/mini";
import { besideConfig } from "../../client/config-path.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { digest } from "../../core/digest.ts";
import { parseJson } from "../../core/json.ts";
import type { Root } from "../root.ts";

const Outline = z.object({
  failures: z.array(z.unknown()),
  proved: z.optional(z.object({ isDelivered: z.boolean() })),
});

/** The file behind a `Watch`. `command` is as it would be typed at the root. */
export function notesPath(root: Root, command: string): string {
  return besideConfig("watched", `${root.id}-${digest(command).slice(0, 32)}.json`);
}

/** Whether a pass of this command has anything to settle or deliver, told without loading what would judge it. */
export function awaitsPass(root: Root, command: string): boolean {
  const notes = parseJson(Outline, readIfThere(notesPath(root, command)));
  return notes !== undefined && (notes.failures.length > 0 || notes.proved?.isDelivered === false);
}
