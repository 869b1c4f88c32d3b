import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure, getErrorMessage } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";

/** A new version, and a new name's certificate, take a while to reach every location. */
const PATIENCE_MS = 120_000;
const REQUEST_MS = 20_000;
const RETRY_MS = 1_000;
const ATTEMPTS_ONCE_LIVE = 5;

const Refusal = z.object({ error: z.object({ message: z.string() }) });
const Ready = z.object({ status: z.literal("ready"), has_users: z.boolean() });

/** Makes no user and stores nothing. The admin token is sent only once the URL has shown that it is this deployment. */
export async function smokeTest(
  origin: string,
  adminToken: string,
  deployment: string,
): Promise<z.infer<typeof Ready>> {
  async function ask<T>(path: string, status: number, schema: z.ZodType<T>, init?: RequestInit): Promise<T> {
    const response = await fetch(origin + path, {
      ...init,
      redirect: "manual",
      signal: AbortSignal.timeout(REQUEST_MS),
    });
    const text = await response.text();
    const answer = response.status === status ? parseJson(schema, text) : undefined;
    if (answer !== undefined) return answer;
    const reason = parseJson(Refusal, text)?.error.message ?? "It is not what this deployment would say.";
    throw new Error(`${path} answered ${response.status}. ${reason}`);
  }

  const deadline = Date.now() + PATIENCE_MS;
  await retry(
    () => ask("/version", 200, z.object({ deployment: z.literal(deployment) })),
    () => Date.now() < deadline,
    `The Worker was uploaded, but ${origin} does not serve it. Check DEJABUG_PUBLIC_URL against the address above`,
  );
  return retry(
    async () => {
      await ask("/.well-known/oauth-protected-resource/mcp", 200, z.object({ resource: z.literal(`${origin}/mcp`) }));
      await ask("/mcp", 401, Refusal, { method: "POST" });
      return ask("/admin/ready", 200, Ready, { headers: { Authorization: `Bearer ${adminToken}` } });
    },
    (attempts) => attempts < ATTEMPTS_ONCE_LIVE,
    "The new version is live, and failed its smoke test. Mend that and deploy again, or run `wrangler rollback`",
  );
}

async function retry<T>(work: () => Promise<T>, mayRetry: (attempts: number) => boolean, failed: string): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await work();
    } catch (error) {
      const reason = getErrorMessage(error instanceof Error && error.cause ? error.cause : error);
      if (!mayRetry(attempts)) throw new Failure("unavailable", `${failed}.\n  ${reason}`);
    }
    await sleep(RETRY_MS);
  }
}
