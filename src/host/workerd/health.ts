import { get, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Failure } from "../../core/failure.ts";

const DEADLINE_MS = 30_000;
const PROBE_MS = 5000;
const RETRY_MS = 50;

const refusalSchema = z.object({ error: z.object({ message: z.string() }) });

/** The database is up by now, so the Worker's first answer is final. It is how a bad setting shows. */
export async function waitUntilHealthy(url: string, logPath: string, signal: AbortSignal): Promise<void> {
  const response = await firstAnswer(`${url}/health`, signal);
  const body = await json(response).catch(() => undefined);
  if (response.statusCode === 200) return;
  const reason = refusalSchema.safeParse(body).data?.error.message;
  throw new Failure(
    "unavailable",
    reason ?? `The Worker answered /health with ${response.statusCode}: see ${logPath}.`,
  );
}

async function firstAnswer(url: string, signal: AbortSignal): Promise<IncomingMessage> {
  const deadline = Date.now() + DEADLINE_MS;
  while (Date.now() < deadline) {
    const response = await probe(url, signal);
    if (response) return response;
    await sleep(RETRY_MS, undefined, { signal });
  }
  throw new Failure("timeout", `workerd is running, but ${url} does not answer: check --host and the firewall.`);
}

/** Not fetch, which refuses ports such as 6000 and 10080. */
function probe(url: string, signal: AbortSignal): Promise<IncomingMessage | undefined> {
  return new Promise((resolve) => {
    const request = get(url, { agent: false, timeout: PROBE_MS, signal }, resolve);
    request.on("timeout", () => request.destroy()).on("error", () => resolve(undefined));
  });
}
