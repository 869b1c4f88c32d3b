import { fork } from "node:child_process";
import { once } from "node:events";
import * as z from "zod";
import { BURST_SECONDS } from "../../src/core/rate-limit.ts";
import type { Teardown } from "../../src/host/teardown.ts";
import { callTool } from "./call.ts";
import { judge, Tally } from "./report.ts";
import type { Stack } from "./stack.ts";
import { newWorkspace, traceOf } from "./tenants.ts";
import { until } from "./wait.ts";

const TIMES_THE_LIMIT = 30;
const Outcomes = z.array(z.tuple([z.string(), z.number()]));

/** Readies a workspace that floods. Gives what makes it do so for a while, and judges how it was answered. */
export async function prepareFlood(
  stack: Stack,
  limit: number,
  teardown: Teardown,
): Promise<(ms: number) => Promise<void>> {
  const { gateway } = await newWorkspace(stack, "flood");
  const child = fork(new URL("flood-process.ts", import.meta.url)).on("exit", (code) => {
    if (code) throw new Error("The flood failed, for the reason above.");
  });
  teardown.add(() => void child.kill("SIGKILL"));
  await once(child, "message");

  return async (ms) => {
    const [rate, startedAt] = [limit * TIMES_THE_LIMIT, Date.now()];
    child.send({ ...gateway, rate, ms });
    const outcomes = new Tally(Outcomes.parse((await once(child, "message"))[0]));
    const allowed = Math.ceil(limit * (BURST_SECONDS + (Date.now() - startedAt) / 1_000));
    const [served, refused] = [outcomes.count(/^ok$/), outcomes.count(/^HTTP 429 with Retry-After$/)];
    const isMet = refused > 0 && served <= allowed && served + refused === outcomes.count(/./);
    const figure = `${rate} a second against a limit of ${limit}: ${outcomes}`;
    judge("flood", figure, `at most ${allowed} ok, the rest 429 with Retry-After`, isMet);

    const lookUp = () => callTool(gateway, "lookup_error", { errorText: traceOf("amount") });
    await until("the flooding workspace is served again", async () => (await lookUp()).outcome === "ok");
  };
}
