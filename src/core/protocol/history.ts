import * as z from "zod";
import { GrantList } from "./setup.ts";

export const HISTORY = { lines: 100, chars: 300 };

/** A line that the relay printed, `times` in a row. It gives an age, since its clock may be wrong. */
export const Deed = z.object({ line: z.string().max(HISTORY.chars), agoMs: z.int().min(0), times: z.int().min(1) });
export type Deed = z.infer<typeof Deed>;

export const HISTORY_OPERATIONS = {
  /** For its owner's page. Newest first. */
  describe_relay: {
    input: z.object({}),
    output: z.object({ grants: GrantList, history: z.array(Deed).max(HISTORY.lines) }),
  },
} as const;
