import type { ObjectEnv } from "../env.ts";

/** Unlike `fetch`, this can reach a self-hosted gateway's own network. Never pass it an address that a caller chose. */
export function fetchNamedByOperator(env: ObjectEnv, url: string, init?: RequestInit): Promise<Response> {
  return env.PRIVATE_NETWORK ? env.PRIVATE_NETWORK.fetch(url, init) : fetch(url, init);
}
