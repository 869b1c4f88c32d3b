import * as z from "zod";
import { Principal } from "../../src/core/principal.ts";
import type { Checkout, ProjectFolder } from "../../src/core/projects/checkout.ts";
import type { ProjectRef } from "../../src/core/projects/project.ts";
import { buildRelayId, type Hello, parseFolderId } from "../../src/core/protocol/messages.ts";

const RECENT_MS = 1_000;
const MAX_RECENT = 1_000;

/** What a relay's owner is shown of it. Unlike a `relayId`, `id` tells two `dejabug relay`s in one folder apart. */
const Process = z.object({
  id: z.string(),
  kind: z.enum(["relay", "bridge", "server"]),
  version: z.string(),
  machine: z.string(),
});
type Process = z.infer<typeof Process>;

/** What a socket remembers across hibernation. It serves no checkout until its hello. */
export const Session = z.object({
  principal: Principal,
  /** What the gate knows the credential by. */
  handle: z.string(),
  /** The gateway's own, for telling an old relay where to get an update. Release 0.2.0 stored none. */
  origin: z.string().optional(),
  connectedAt: z.number(),
  relayId: z.string().optional(),
  process: Process.optional(),
});
export type Session = z.infer<typeof Session>;

export interface Connections {
  /** Most recently connected first. */
  checkouts: Checkout[];
  lastProject: ProjectRef | undefined;
}

interface Folders {
  get(id: string): ProjectFolder | undefined;
  lastProject(): ProjectRef | undefined;
}

export type OnlineRelay = Process & { root: string; project: ProjectRef; connectedAt: number };

export function readSession(socket: WebSocket): Session {
  return Session.parse(socket.deserializeAttachment());
}

export function describeProcess({ folder, bridge, server, instance, version, machine }: Hello): Process {
  const kind = bridge ? "bridge" : server ? "server" : "relay";
  return { id: buildRelayId(folder.id, bridge ?? server ?? instance), kind, version, machine };
}

/** A bridge gets its own relay for a folder, and no other caller gets that one. Otherwise the newest relay serves. */
export function listConnections(newestFirst: Session[], folders: Folders, bridge: string | undefined): Connections {
  const relays = newestFirst.flatMap(({ relayId, process }) =>
    relayId ? { relayId, isServer: process?.kind === "server" } : [],
  );
  const findCheckout = (id: string): Checkout | [] => {
    const here = relays.filter(({ relayId }) => parseFolderId(relayId) === id);
    const chosen =
      here.find(({ relayId }) => bridge && relayId === buildRelayId(id, bridge)) ??
      here.find(({ relayId, isServer }) => isServer || relayId === id);
    if (!chosen) return [];
    const servers = [...new Set(here.flatMap(({ relayId, isServer }) => (isServer ? relayId : [])))];
    const folder = folders.get(id);
    return folder ? { ...folder, relayId: chosen.relayId, servers } : [];
  };
  return {
    checkouts: [...new Set(relays.map(({ relayId }) => parseFolderId(relayId)))].flatMap(findCheckout),
    lastProject: folders.lastProject(),
  };
}

/** Each process once, though it may have a half-open socket as well. */
export function listOnlineRelays(newestFirst: Session[], folders: Folders): OnlineRelay[] {
  const relays = newestFirst.flatMap(({ relayId, process, connectedAt }) => {
    if (!relayId || !process) return [];
    const folder = folders.get(parseFolderId(relayId));
    return folder ? { ...process, root: folder.root, project: folder.project, connectedAt } : [];
  });
  return relays.filter(({ id }, at) => relays.findIndex((other) => other.id === id) === at);
}

// Settled values only: a pending promise must never be shared between requests.
let recent = new Map<string, { connections: Connections; until: number }>();

/**
 * What a hub said within the last second, so that a burst of lookups asks it once. Self-hosted, hubs share the Worker's
 * isolate and clear this at each change. On Cloudflare it can be that second late, so nothing that writes may use it.
 */
export async function getRecentConnections(key: string, ask: () => Promise<Connections>): Promise<Connections> {
  const askedAt = Date.now();
  const known = recent.get(key);
  if (known && askedAt < known.until) return known.connections;
  if (recent.size >= MAX_RECENT) recent.clear();
  // A change while the hub is being asked replaces the map, and so drops this answer too.
  const kept = recent;
  const { checkouts, lastProject } = await ask();
  const connections = { checkouts, lastProject };
  kept.set(key, { connections, until: askedAt + RECENT_MS });
  return connections;
}

export function clearRecentConnections(): void {
  recent = new Map();
}
