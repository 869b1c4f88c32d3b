import { loadAccount } from "../../client/account.ts";
import { runRelay } from "../../relay/relay.ts";
import { openRoot } from "../../relay/root.ts";
import { oneLine, stopSignal, styled } from "../terminal.ts";

export async function relay(options: { root?: string }): Promise<void> {
  const root = await openRoot(options.root || undefined);
  await runRelay({
    root,
    account: await loadAccount([root.path, root.repository]),
    signal: stopSignal(),
    report: (line) => console.log(`${styled("dim", new Date().toTimeString().slice(0, 8))} ${oneLine(line)}`),
  });
}
