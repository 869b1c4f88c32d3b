import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { loadAccount } from "../../client/account.ts";
import { getErrorMessage } from "../../core/failure.ts";
import type { Checkout } from "../../relay/checkout.ts";
import { Dismissed, stayConnected } from "../../relay/relay.ts";

const RETRY_MS = 5_000;

/**
 * Runs a relay beside the dev server, retrying as needed. No failure stops the dev server, and each is printed once.
 */
export async function runServerRelay(checkout: Checkout, signal: AbortSignal): Promise<void> {
  const { root, say } = checkout;
  const server = randomUUID();
  const said = new Set<string>();
  const sayOnce = (line: string): void => {
    if (!said.has(line)) say(line);
    said.add(line);
  };
  let lastKey: string | undefined;
  while (!signal.aborted) {
    try {
      const account = await loadAccount([root.path, root.repository]);
      // A key that was refused would be refused again, but a later `dejabug login` brings another.
      const isUntried = account.token !== lastKey;
      lastKey = account.token;
      if (isUntried) await stayConnected(checkout, { account, signal, server, onOutdated: sayOnce });
    } catch (error) {
      sayOnce(`${getErrorMessage(error)} The dev server runs on, and no agent can see it until then.`);
      if (error instanceof Dismissed) return;
    }
    await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
  }
}
