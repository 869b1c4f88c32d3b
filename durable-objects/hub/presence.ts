import type { Checkout } from "../../src/core/projects/checkout.ts";
import type { ProjectRef } from "../../src/core/projects/project.ts";
import { folderIdOf, relayIdOf } from "../../src/core/protocol/bridge.ts";
import type { FolderStore } from "./folder-store.ts";
import type { Process, Session } from "./session.ts";

export interface Presence {
  /** Most recently connected first. */
  checkouts: Checkout[];
  lastProject: ProjectRef | undefined;
}

export type OnlineRelay = Process & { root: string; project: ProjectRef; connectedAt: number };

/** A bridge's relay serves that bridge alone, and where it has one, in place of the newest of the others. */
export function presenceOf(newestFirst: Session[], folders: FolderStore, bridge: string | undefined): Presence {
  const relays = newestFirst.flatMap(({ relayId, process }) =>
    relayId ? { relayId, isServer: process?.kind === "server" } : [],
  );
  const checkoutOf = (id: string): Checkout | [] => {
    const here = relays.filter(({ relayId }) => folderIdOf(relayId) === id);
    const chosen =
      here.find(({ relayId }) => bridge && relayId === relayIdOf(id, bridge)) ??
      here.find(({ relayId, isServer }) => isServer || relayId === id);
    if (!chosen) return [];
    const servers = [...new Set(here.flatMap(({ relayId, isServer }) => (isServer ? relayId : [])))];
    const folder = folders.get(id);
    return folder ? { ...folder, relayId: chosen.relayId, servers } : [];
  };
  return {
    checkouts: [...new Set(relays.map(({ relayId }) => folderIdOf(relayId)))].flatMap(checkoutOf),
    lastProject: folders.lastProject(),
  };
}

/** Each process once, though it may have a half-open socket as well. */
export function onlineRelays(newestFirst: Session[], folders: FolderStore): OnlineRelay[] {
  const relays = newestFirst.flatMap(({ relayId, process, connectedAt }) => {
    if (!relayId || !process) return [];
    const folder = folders.get(folderIdOf(relayId));
    return folder ? { ...process, root: folder.root, project: folder.project, connectedAt } : [];
  });
  return relays.filter(({ id }, at) => relays.findIndex((other) => other.id === id) === at);
}
