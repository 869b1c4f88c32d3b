import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "../../core/failure.ts";

const DEADLINE_MS = 30_000;
const PROBE_MS = 5000;
const RETRY_MS = 50;

export async function waitUntilHealthy(url: string, logPath: string, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + DEADLINE_MS;
  for (;;) {
    const answer = await statusOf(`${url}/health`, signal).catch(messageOf);
    if (answer === 200) return;
    if (Date.now() > deadline) {
      throw new Failure("timeout", `The Worker started but is not healthy (GET /health: ${answer}): see ${logPath}.`);
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}

/** Not fetch, which refuses ports such as 6000 and 10080. */
function statusOf(url: string, signal: AbortSignal): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    const request = get(url, { agent: false, timeout: PROBE_MS, signal }, (response) => {
      resolve(response.resume().statusCode);
    });
    request.on("timeout", () => request.destroy(new Error("no answer"))).on("error", reject);
  });
}
