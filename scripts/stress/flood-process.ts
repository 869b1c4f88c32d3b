// One workspace's flood. It has a process of its own, so that sending it does not delay the calls that are timed.

import { once } from "node:events";
import * as z from "zod";
import { callTool } from "./call.ts";
import { Tally } from "./report.ts";
import { traceOf } from "./tenants.ts";
import { offer } from "./wait.ts";

const Order = z.object({ origin: z.string(), token: z.string(), rate: z.number(), ms: z.number() });

process.on("disconnect", () => process.exit(0));
process.send?.("ready");
const { origin, token, rate, ms } = Order.parse((await once(process, "message"))[0]);

const outcomes = new Tally();
await offer(rate, ms, async () => {
  const gateway = { origin, token, direct: true };
  const { outcome, retryAfter = "" } = await callTool(gateway, "lookup_error", { errorText: traceOf("amount") });
  outcomes.add(/^[1-9]\d*$/.test(retryAfter) ? `${outcome} with Retry-After` : outcome);
});
process.send?.([...outcomes]);
