import { environmentOf } from "../../relay/run/command.ts";

/** What the dev server starts with. `defaults` yield to what the user has set, and `ours` do not. */
export function serverEnvironment(defaults: Record<string, string>, ours: Record<string, string>): NodeJS.ProcessEnv {
  // It writes to a pipe of ours, and would take that for a reason to drop its colours and hold its lines back.
  const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const colours = hasColour ? { FORCE_COLOR: "1", CARGO_TERM_COLOR: "always" } : {};
  return { PYTHONUNBUFFERED: "1", ...colours, ...defaults, ...environmentOf({ env: ours }) };
}
