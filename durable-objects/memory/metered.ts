import { Failure, unwrap } from "../../src/core/failure.ts";
import { ID_DIGITS, randomHex } from "../../src/core/ids.ts";
import { log, logDefect } from "../../src/core/log.ts";
import type { Tenant } from "../tenant.ts";

/**
 * Counts `work` as one answer against the workspace's limits, unless it is free or throws. At a hard limit it throws
 * `limit_reached`, and the work never starts. Past a soft limit it returns a `warning`.
 */
export async function runMetered<T>(
  tenant: Tenant,
  work: () => Promise<{ value: T; isFree: boolean }>,
): Promise<{ value: T; warning: string | undefined }> {
  const holdId = randomHex(ID_DIGITS);
  unwrap(await tenant.gate((gate) => gate.hold(holdId)));
  try {
    const { value, isFree } = await work();
    return { value, warning: await endHold(tenant, holdId, isFree ? "release" : "settle") };
  } catch (error) {
    await endHold(tenant, holdId, "release");
    throw error;
  }
}

/** Never throws: a hold that is left behind lapses and costs nothing, which is better than a lost answer. */
async function endHold(tenant: Tenant, holdId: string, how: "settle" | "release"): Promise<string | undefined> {
  try {
    return await tenant.gate((gate) => gate[how](holdId));
  } catch (error) {
    if (error instanceof Failure) log("hold_left", { how, code: error.code });
    else logDefect(`${how} hold`, error);
    return undefined;
  }
}
