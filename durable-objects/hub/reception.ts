import { toResult } from "../../src/core/failure.ts";
import { relayIdOf } from "../../src/core/protocol/bridge.ts";
import {
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  type Hello,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import { VERSION } from "../../src/core/version.ts";
import type { ObjectEnv } from "../env.ts";
import { Tenant } from "../tenant.ts";
import { Dismissals } from "./dismissals.ts";
import type { FolderStore } from "./folder-store.ts";
import { type Process, processOf, type Session, sessionOf } from "./session.ts";
import { CLOSE_GOING_AWAY, type Sockets } from "./sockets.ts";

const DISMISSED = "This relay was disconnected in the dashboard, and stays off until it is started again.";

/** Decides which relays may serve: it answers each hello, and keeps out those that their owner has dismissed. */
export class Reception {
  readonly #env: ObjectEnv;
  readonly #sockets: Sockets;
  readonly #folders: FolderStore;
  readonly #dismissals: Dismissals;

  constructor(ctx: DurableObjectState, env: ObjectEnv, sockets: Sockets, folders: FolderStore) {
    this.#env = env;
    this.#sockets = sockets;
    this.#folders = folders;
    this.#dismissals = new Dismissals(ctx.storage.kv);
  }

  async welcome(socket: WebSocket, hello: Hello): Promise<void> {
    const { folder, repository, bridge, server } = hello;
    const session = sessionOf(socket);
    const { workspace, user } = session.principal;
    const tenant = new Tenant(this.#env, workspace.id);
    const refuse = (code: number, reason: string): void => this.#sockets.close(socket, code, reason);

    // The Worker may have let it in on a cached answer. A revocation from here on finds the socket.
    const now = await tenant.gate((gate) => gate.authenticate(workspace.id, session.handle));
    if (!now.ok) return refuse(CLOSE_GOING_AWAY, "The credential cannot be checked just now.");
    if (!now.value?.scopes.includes("relay")) return refuse(CLOSE_REVOKED, "This credential was revoked.");
    const found = await toResult(() => tenant.gate((gate) => gate.ensureRepositoryProject(workspace.id, repository)));
    if (!found.ok) {
      const { code, message } = found.error;
      return refuse(code === "limit_reached" ? CLOSE_BAD_MESSAGE : CLOSE_GOING_AWAY, message);
    }
    if (socket.readyState !== WebSocket.OPEN) return;
    const process = processOf(hello);
    if (this.#dismissals.has(process.id)) return this.#turnAway(socket, process);

    const project = { id: found.value.id, name: found.value.name };
    this.#folders.put({ ...folder, project });
    const relayId = relayIdOf(folder.id, bridge ?? server);
    socket.serializeAttachment({ ...session, relayId, process } satisfies Session);
    const welcome: Welcome = {
      type: "welcome",
      project,
      workspace: workspace.name,
      user: user.email,
      version: VERSION,
    };
    socket.send(JSON.stringify(welcome));
  }

  /** Ends one process's relay for as long as that process lives. False when it is not connected. */
  dismiss(processId: string): boolean {
    const relays = this.#sockets.live().filter(({ process }) => process?.id === processId);
    if (relays.length > 0) this.#dismissals.add(processId);
    for (const { socket, process } of relays) this.#turnAway(socket, process);
    return relays.length > 0;
  }

  #turnAway(socket: WebSocket, process: Process | undefined): void {
    this.#sockets.close(socket, process?.knowsDismissal ? CLOSE_DISMISSED : CLOSE_REVOKED, DISMISSED);
  }
}
