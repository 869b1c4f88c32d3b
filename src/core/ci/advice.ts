import type { ShownOrigin } from "./fix-origin.ts";

// The hook imports this file and must start quickly, so it loads no zod schema.

const ADVICE = new Map([
  ["failing", "It fails on the default branch too, so tell the user, and fix it only if that is your task."],
  ["flaky", "It is a known flake, so run the command again before you change any code."],
  ["fixed", "It was fixed on the default branch, so pull or merge that commit, unless you have it already."],
]);

/** The next step, where what CI has seen decides it. */
export function adviseByHistory(
  history: { status: string } | undefined,
  fix?: { ci?: ShownOrigin | undefined },
): string | undefined {
  // The fix names its own commits, and only to a checkout that may lack them.
  if (history?.status === "fixed" && fix?.ci?.on_default_branch) return undefined;
  return history && ADVICE.get(history.status);
}
