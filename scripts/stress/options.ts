import { parseArgs } from "node:util";
import * as z from "zod";

const count = (most: number) => z.coerce.number().int().min(1).max(most);

const Options = z.object({
  only: z.enum(["load", "faults"]).optional(),
  seed: z.string().default("1"),
  minutes: z.coerce.number().min(0.1).max(120),
  kills: count(1_000),
  workspaces: count(1_000),
  relays: count(2_000),
  rate: count(2_000),
  short: z.boolean().default(false),
});
export type Options = z.infer<typeof Options>;

const FULL = { minutes: 10, kills: 50, workspaces: 200, relays: 500, rate: 50 };
const SHORT = { minutes: 0.25, kills: 6, workspaces: 8, relays: 10, rate: 12 };

/** Throws with the flag at fault. */
export function readOptions(args: string[]): Options {
  const flags = Object.keys(Options.shape).map((name) => [name, { type: name === "short" ? "boolean" : "string" }]);
  const { values } = parseArgs({ args, options: Object.fromEntries(flags) });
  const parsed = Options.safeParse({ ...("short" in values ? SHORT : FULL), ...values });
  if (parsed.success) return parsed.data;
  throw new Error(parsed.error.issues.map(({ path, message }) => `--${path.join(".")}: ${message}`).join("\n"));
}
