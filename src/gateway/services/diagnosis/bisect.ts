import { ignoreFailure } from "../../../core/failure.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { InputOf, OutputOf } from "../../../core/protocol/operations.ts";
import type { Caller } from "../caller.ts";
import { chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";
import { listCiPasses } from "../ci/runs.ts";
import { askRelay, type CheckoutAnswer } from "../relays/ask.ts";

type BisectRequest = ProjectHints & Omit<InputOf<"bisect">, "passedAt" | "waitMs">;

/** Has the relay find what made a command fail. With no `good`, it is told where CI last saw a pass. */
export async function bisectFailure(
  caller: Caller,
  { command, cwd, good, timeoutMs, ...hints }: BisectRequest,
): Promise<CheckoutAnswer<OutputOf<"bisect">>> {
  const { project, checkout, note } = await chooseCheckoutToRun(caller, { ...hints, filePath: cwd });
  const folder = cwd?.replace(checkout.root, ".").replace(/^\.(?:\/|$)|\/$/g, "");
  const typed = folder ? `cd ${folder} && ${command}` : command;
  const passes = good ? [] : await listCiPasses(caller, checkout.project.id, { command: typed }).catch(ignoreFailure);
  const request = { command, cwd, good, timeoutMs, passedAt: passes ?? [], waitMs: LIMITS.waitMs };
  const output = await askRelay(caller, checkout.relayId, "bisect", request);
  return { output, project: project.name, root: checkout.root, note };
}
