import { Failure, messageOf } from "../../core/failure.ts";
import { KeySet } from "../../core/oauth/client.ts";
import { clientAddress } from "../http/client-address.ts";
import type { Incoming } from "../http/env.ts";
import { throttle } from "../services/auth/throttle.ts";
import { fetchDocument } from "../services/oauth/fetch-document.ts";

const MAX_BYTES = 16 * 1024;
const MAX_KEPT = 100;
/** Short, so that a client's new key is soon known, and its withdrawn one soon forgotten. */
const FRESH_MS = 30_000;
const OUTAGE_MS = 3_600_000;

const kept = new Map<string, { keys: KeySet; fetchedAt: number }>();

/** The keys at a client's `jwks_uri`. The last good copy covers a short outage there. */
export async function publishedKeys(c: Incoming, address: string): Promise<KeySet> {
  const last = kept.get(address);
  if (last && Date.now() - last.fetchedAt < FRESH_MS) return last.keys;
  try {
    await throttle(c.env, "document", clientAddress(c));
    const keys = KeySet.safeParse(await fetchDocument(c.env, address, MAX_BYTES)).data;
    if (!keys) throw new Error(`${address} holds no key set.`);
    if (kept.size >= MAX_KEPT) kept.clear();
    kept.set(address, { keys, fetchedAt: Date.now() });
    return keys;
  } catch (cause) {
    if (last && Date.now() - last.fetchedAt < OUTAGE_MS) return last.keys;
    throw new Failure("unavailable", `The client's keys cannot be read: ${messageOf(cause)}`, { cause });
  }
}
