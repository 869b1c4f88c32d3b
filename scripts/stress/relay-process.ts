// Many real relays in one process, which ends with its parent.

import * as z from "zod";
import { Grants } from "../../src/relay/grants/grants.ts";
import { runRelay } from "../../src/relay/relay.ts";
import { openRoot } from "../../src/relay/root.ts";

const Relays = z.array(z.object({ folder: z.string(), origin: z.string(), token: z.string() }));

process.on("disconnect", () => process.exit(0));

for (const { folder, origin, token } of Relays.parse(JSON.parse(process.env.STRESS_RELAYS ?? ""))) {
  const root = await openRoot(folder);
  const grants = await Grants.from(root, {});
  const account = { origin, token, direct: true, workspace: undefined };
  const { signal } = new AbortController();
  // One after another, since each starts several git processes. A relay that gives up ends this process, and the run.
  await new Promise<void>((onReady) => void runRelay({ root, grants, account, signal, report: () => {}, onReady }));
}
