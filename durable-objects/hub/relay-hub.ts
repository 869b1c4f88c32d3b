import { DurableObject } from "cloudflare:workers";
import * as z from "zod";
import { type Result, toResult } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";
import type { ProjectRef } from "../../src/core/projects/project.ts";
import {
  buildRelayId,
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  FromRelay,
  type Hello,
  MAX_MESSAGE_BYTES,
  PING,
  PONG,
  parseFolderId,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import { describeOldClient, isTooOld } from "../../src/core/protocol/versions.ts";
import { VERSION } from "../../src/core/version.ts";
import type { ObjectEnv } from "../env.ts";
import { erase, isErased } from "../support/erasure.ts";
import { migrate } from "../support/sqlite.ts";
import { Tenant } from "../tenant.ts";
import {
  type Connections,
  describeProcess,
  listConnections,
  listOnlineRelays,
  type OnlineRelay,
  readSession,
  Session,
} from "./connections.ts";
import { CHECKOUTS_TABLE, DELETED_PROJECTS_TABLE, FolderStore } from "./folder-store.ts";
import { CLOSE_GOING_AWAY, Sockets } from "./sockets.ts";
import { type NamedTarget, TargetNames, type WhichTarget } from "./target-names.ts";

const MIGRATIONS = [CHECKOUTS_TABLE, DELETED_PROJECTS_TABLE];

/** As many as fit a socket's closing reason, which holds 123 bytes. */
const FIRST_SENTENCES = /^[ -~]{0,122}\.(?= |$)/;
const DISMISSED = "This relay was disconnected in the dashboard, and stays off until it is started again.";
/** The ids of the processes that their owner disconnected. One that was asleep never heard, and dials again. */
const DISMISSED_KEY = "dismissed_relays";
const HAD_BRIDGE_KEY = "had_bridge";
const DISMISSALS_KEPT = 100;
const ProcessIds = z.array(z.string()).default([]);
/** A close frame holds 123 bytes, and the rest of the sentence takes the others. */
const MAX_ORIGIN_CHARS = 123 - describeOldClient("").length;

/** One for each user in each workspace: their relays' sockets. Nobody else's calls can name it. */
export class RelayHub extends DurableObject<ObjectEnv> {
  readonly #sockets = new Sockets(this.ctx);
  readonly #folders = new FolderStore(this.ctx.storage);
  readonly #targets = new TargetNames(this.ctx.storage.kv);

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  /** A socket cannot cross RPC, so the Worker hands over a request that it has authenticated. */
  override fetch(request: Request): Response {
    const session = Session.parse(JSON.parse(new URL(request.url).searchParams.get("session") ?? ""));
    return this.#sockets.accept(session);
  }

  connections(bridge?: string): Connections {
    return listConnections(this.#sockets.live(), this.#folders, bridge);
  }

  /** Every process that is connected, newest first. */
  online(): OnlineRelay[] {
    return listOnlineRelays(this.#sockets.live(), this.#folders);
  }

  /** What has ever connected. An agent shows by its bridge, or with no relay by having stored something. */
  history(): { hasHadRelay: boolean; hasHadAgent: boolean } {
    const hasHadRelay = this.#folders.hasAny();
    const hasStored = !hasHadRelay && this.#folders.lastProject() !== undefined;
    return { hasHadRelay, hasHadAgent: hasStored || this.ctx.storage.kv.get(HAD_BRIDGE_KEY) === true };
  }

  /** Ends one process's relay for as long as that process lives. False when it is not connected. */
  dismiss(processId: string): boolean {
    const relays = this.#sockets.live().filter(({ process }) => process?.id === processId);
    if (relays.length === 0) return false;
    this.ctx.storage.kv.put(DISMISSED_KEY, [processId, ...this.#listDismissed()].slice(0, DISMISSALS_KEPT));
    for (const { socket } of relays) this.#sockets.close(socket, CLOSE_DISMISSED, DISMISSED);
    return true;
  }

  noteUse(project: ProjectRef): void {
    this.#folders.noteUse(project);
  }

  /** Its relays dial again, and so start a new project. Those of other projects are left alone. */
  forgetProject(id: string): void {
    const folderIds = this.#folders.forgetProject(id);
    this.#targets.forgetIn(folderIds);
    for (const { socket, relayId } of this.#sockets.live()) {
      // One that is being welcomed may have been given the project already.
      if (!relayId || folderIds.includes(parseFolderId(relayId)))
        this.#sockets.close(socket, CLOSE_GOING_AWAY, "Dial again.");
    }
  }

  /** For good: the user's account, or the workspace, is deleted. */
  erase(reason: string): Promise<void> {
    this.disconnect(reason);
    return erase(this.ctx, MIGRATIONS);
  }

  noteTarget(target: NamedTarget): void {
    if (!isErased(this.ctx.storage)) this.#targets.note(target);
  }

  /** Asks the relay that holds a target. */
  askTarget(which: WhichTarget, operation: string, input: string): Promise<Result<{ project: string; reply: string }>> {
    return toResult(async () => {
      const target = this.#targets.find(which);
      const { name, checkoutId: relayId, project } = target;
      await this.#sockets.waitFor(relayId);
      const reply = await this.#sockets.ask(relayId, operation, { ...JSON.parse(input), name });
      if (operation === "stop_target") this.#targets.forget(target);
      return { project, reply };
    });
  }

  /** Input and output are JSON text: the hub carries operations without knowing them. */
  ask(request: { relayId: string; operation: string; input: string }): Promise<Result<string>> {
    return toResult(() => this.#sockets.ask(request.relayId, request.operation, JSON.parse(request.input)));
  }

  /** Ends one credential's relays, or with none named all of them. They do not dial again. */
  disconnect(reason: string, credentialId?: string): void {
    for (const socket of this.ctx.getWebSockets(credentialId)) this.#sockets.close(socket, CLOSE_REVOKED, reason);
  }

  /** Has each relay dial again, and so learn its project anew. */
  redial(): void {
    for (const socket of this.ctx.getWebSockets()) this.#sockets.close(socket, CLOSE_GOING_AWAY, "Dial again.");
  }

  override alarm(): void {
    this.#sockets.closeExpired();
  }

  override async webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): Promise<void> {
    if (typeof data !== "string" || data.length > MAX_MESSAGE_BYTES) {
      return this.#sockets.close(socket, CLOSE_BAD_MESSAGE, "A message must be JSON text of at most 1 MB.");
    }
    const message = parseJson(FromRelay, data);
    if (message?.type === "reply") return this.#sockets.settle(socket, message.id, message.result);
    if (readSession(socket).relayId !== undefined) return;
    if (message) return this.#welcome(socket, message);
    this.#sockets.close(socket, CLOSE_BAD_MESSAGE, "The first message must be a well-formed hello.");
  }

  override webSocketClose(socket: WebSocket): void {
    this.#sockets.close(socket, CLOSE_GOING_AWAY, "Closed.");
  }

  override webSocketError(socket: WebSocket): void {
    this.#sockets.close(socket, CLOSE_GOING_AWAY, "Broken.");
  }

  /** Answers a hello: the relay may serve, or is told why not. */
  async #welcome(socket: WebSocket, hello: Hello): Promise<void> {
    const { folder, repository, bridge, server } = hello;
    const session = readSession(socket);
    const { workspace, user } = session.principal;
    const tenant = new Tenant(this.env, workspace.id);
    const refuse = (code: number, reason: string): void => this.#sockets.close(socket, code, reason);

    if (isTooOld(hello.version)) {
      const origin = session.origin && session.origin.length <= MAX_ORIGIN_CHARS ? session.origin : "<gateway>";
      return refuse(CLOSE_BAD_MESSAGE, describeOldClient(origin));
    }
    // The Worker may have let it in on a cached answer. A revocation from here on finds the socket.
    const now = await tenant.gate((gate) => gate.authenticate(workspace.id, session.handle));
    if (!now.ok) return refuse(CLOSE_GOING_AWAY, "The credential cannot be checked just now.");
    if (!now.value?.scopes.includes("relay")) return refuse(CLOSE_REVOKED, "This credential was revoked.");
    const found = await toResult(() => tenant.gate((gate) => gate.ensureRepositoryProject(workspace.id, repository)));
    if (!found.ok) {
      const { code, message } = found.error;
      return refuse(
        code === "limit_reached" ? CLOSE_BAD_MESSAGE : CLOSE_GOING_AWAY,
        FIRST_SENTENCES.exec(message)?.[0] ?? code,
      );
    }
    if (socket.readyState !== WebSocket.OPEN) return;
    const process = describeProcess(hello);
    if (this.#listDismissed().includes(process.id)) return refuse(CLOSE_DISMISSED, DISMISSED);

    const project = { id: found.value.id, name: found.value.name };
    this.#folders.put({ ...folder, project });
    if (bridge) this.ctx.storage.kv.put(HAD_BRIDGE_KEY, true);
    const relayId = buildRelayId(folder.id, bridge ?? server);
    socket.serializeAttachment({ ...session, relayId, process } satisfies Session);
    const details = { project, workspace: workspace.name, user: user.email, version: VERSION };
    socket.send(JSON.stringify({ type: "welcome", ...details } satisfies Welcome));
  }

  #listDismissed(): string[] {
    return ProcessIds.parse(this.ctx.storage.kv.get(DISMISSED_KEY));
  }
}
