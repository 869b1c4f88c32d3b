import * as z from "zod";
import { LIMITS } from "./debugging.ts";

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

export const SETUP_OPERATIONS = {
  describe_setup: {
    input: z.object({}),
    output: z.object({
      version: Text,
      grants: GrantList,
      integrations: z.array(Integration).max(20),
    }),
  },
} as const;

export const RUNNING_SETUP_OPERATIONS = {
  /** The gateway names an integration, and the relay alone knows the command. */
  install_integration: {
    input: z.object({ name: z.string().max(64), waitMs: z.int().min(0).max(LIMITS.waitMs) }),
    output: z.union([z.object({ status: z.literal("pending") }), z.object({ success: z.boolean(), message: Text })]),
  },
} as const;
