import * as z from "zod";
import { Pending, WaitMs } from "./debugging.ts";

const Text = z.string().max(2_000);

export const Integration = z.object({
  name: Text,
  available: z.boolean(),
  enables: Text,
  /** Its version, or its program's name. */
  found: Text.optional(),
  /** The command that adds it. */
  install: Text.optional(),
  /** Whether the relay can run that command itself. */
  autoInstallable: z.boolean().optional(),
});
export type Integration = z.infer<typeof Integration>;

export const GrantList = z.object({ run: z.array(z.string()), all: z.boolean(), origins: z.array(z.string()) });
export type GrantList = z.infer<typeof GrantList>;

export const HISTORY = { lines: 100, chars: 300 };

/** A line that the relay printed, `times` in a row. It gives an age, since its clock may be wrong. */
const RelayLogLine = z.object({ line: z.string().max(HISTORY.chars), agoMs: z.int().min(0), times: z.int().min(1) });
export type RelayLogLine = z.infer<typeof RelayLogLine>;

export const SETUP_OPERATIONS = {
  describe_setup: {
    input: z.object({}),
    output: z.object({
      version: Text,
      grants: GrantList,
      integrations: z.array(Integration).max(20),
    }),
  },
  /** For its owner's page. The history is newest first. */
  describe_relay: {
    input: z.object({}),
    output: z.object({ grants: GrantList, history: z.array(RelayLogLine).max(HISTORY.lines) }),
  },
  /** The gateway names an integration, and the relay alone knows the command. */
  install_integration: {
    input: z.object({ name: z.string().max(64), waitMs: WaitMs }),
    output: z.union([Pending, z.object({ success: z.boolean(), message: Text })]),
  },
} as const;
