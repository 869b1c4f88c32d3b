import * as z from "zod";
import { toResult } from "../../src/core/failure.ts";
import { buildRelayId } from "../../src/core/protocol/bridge.ts";
import {
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  type Hello,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import { describeOldClient, isTooOld } from "../../src/core/protocol/versions.ts";
import { VERSION } from "../../src/core/version.ts";
import type { ObjectEnv } from "../env.ts";
import { Tenant } from "../tenant.ts";
import type { FolderStore } from "./folder-store.ts";
import { describeProcess, readSession, type Session } from "./session.ts";
import { CLOSE_GOING_AWAY, type Sockets } from "./sockets.ts";

const DISMISSED = "This relay was disconnected in the dashboard, and stays off until it is started again.";
/** The ids of the processes that their owner disconnected. One that was asleep never heard, and dials again. */
const DISMISSED_KEY = "dismissed_relays";
const DISMISSALS_KEPT = 100;
const ProcessIds = z.array(z.string()).default([]);
/** A close frame holds 123 bytes, and the rest of the sentence takes the others. */
const MAX_ORIGIN_CHARS = 68;

/** Decides which relays may serve: it answers each hello, and keeps out those that their owner has dismissed. */
export class Admission {
  readonly #env: ObjectEnv;
  readonly #sockets: Sockets;
  readonly #folders: FolderStore;
  readonly #kv: SyncKvStorage;

  constructor(ctx: DurableObjectState, env: ObjectEnv, sockets: Sockets, folders: FolderStore) {
    this.#env = env;
    this.#sockets = sockets;
    this.#folders = folders;
    this.#kv = ctx.storage.kv;
  }

  async welcome(socket: WebSocket, hello: Hello): Promise<void> {
    const { folder, repository, bridge, server } = hello;
    const session = readSession(socket);
    const { workspace, user } = session.principal;
    const tenant = new Tenant(this.#env, workspace.id);
    const refuse = (code: number, reason: string): void => this.#sockets.close(socket, code, reason);

    if (isTooOld(hello.version)) {
      const { origin } = session;
      return refuse(
        CLOSE_BAD_MESSAGE,
        describeOldClient(origin && origin.length <= MAX_ORIGIN_CHARS ? origin : "<gateway>"),
      );
    }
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
    const process = describeProcess(hello);
    if (this.#listDismissed().includes(process.id)) return refuse(CLOSE_DISMISSED, DISMISSED);

    const project = { id: found.value.id, name: found.value.name };
    this.#folders.put({ ...folder, project });
    const relayId = buildRelayId(folder.id, bridge ?? server);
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
    if (relays.length === 0) return false;
    this.#kv.put(DISMISSED_KEY, [processId, ...this.#listDismissed()].slice(0, DISMISSALS_KEPT));
    for (const { socket } of relays) this.#sockets.close(socket, CLOSE_DISMISSED, DISMISSED);
    return true;
  }

  #listDismissed(): string[] {
    return ProcessIds.parse(this.#kv.get(DISMISSED_KEY));
  }
}
