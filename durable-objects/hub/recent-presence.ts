import type { Presence } from "./presence.ts";

const RECENT_MS = 1_000;
const MAX_KEPT = 1_000;

// Settled values only: a pending promise must never be shared between requests.
let recent = new Map<string, { presence: Presence; until: number }>();

/**
 * What a hub said within the last second, so that a burst of lookups asks it once. Self-hosted, hubs share the Worker's
 * isolate and end this at each change. On Cloudflare it can be that second late, so nothing that writes may use it.
 */
export async function recentPresence(key: string, ask: () => Promise<Presence>): Promise<Presence> {
  const askedAt = Date.now();
  const known = recent.get(key);
  if (known && askedAt < known.until) return known.presence;
  if (recent.size >= MAX_KEPT) recent.clear();
  // A change while the hub is being asked replaces the map, and so drops this answer too.
  const kept = recent;
  const { checkouts, lastProject } = await ask();
  const presence = { checkouts, lastProject };
  kept.set(key, { presence, until: askedAt + RECENT_MS });
  return presence;
}

export function presenceChanged(): void {
  recent = new Map();
}
