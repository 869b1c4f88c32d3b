import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { InputOf, OutputOf } from "../../../core/protocol/operations.ts";
import type { Caller } from "../caller.ts";
import { chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";
import { askRelay, type CheckoutAnswer } from "../relays/ask.ts";

type BisectRequest = ProjectHints & Omit<InputOf<"bisect">, "passedAt" | "waitMs">;

/** Has the relay find what made a command fail. */
export async function bisectFailure(
  caller: Caller,
  { command, cwd, good, timeoutMs, ...hints }: BisectRequest,
): Promise<CheckoutAnswer<OutputOf<"bisect">>> {
  const { project, checkout, note } = await chooseCheckoutToRun(caller, { ...hints, filePath: cwd });
  const request = { command, cwd, good, timeoutMs, passedAt: [], waitMs: LIMITS.waitMs };
  const output = await askRelay(caller, checkout.relayId, "bisect", request);
  return { output, project: project.name, root: checkout.root, note };
}
