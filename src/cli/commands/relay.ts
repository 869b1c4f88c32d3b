import { loadAccount } from "../../client/account.ts";
import { speltOut } from "../../core/text/printable.ts";
import { Grants } from "../../relay/grants/grants.ts";
import { runRelay } from "../../relay/relay.ts";
import { openRoot } from "../../relay/root.ts";
import { stopSignal, styled } from "../terminal.ts";

export async function relay(options: { root?: string; allowRun?: string[]; allowAll?: boolean }): Promise<void> {
  const root = await openRoot(options.root || undefined);
  await runRelay({
    root,
    grants: await Grants.from(root, options),
    account: await loadAccount([root.path, root.repository]),
    signal: stopSignal(),
    report: (line) => console.log(`${styled("dim", new Date().toTimeString().slice(0, 8))} ${speltOut(line)}`),
  });
}
