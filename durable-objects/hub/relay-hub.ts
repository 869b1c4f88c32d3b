import { DurableObject } from "cloudflare:workers";
import { type Result, toResult, unwrap } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";
import { hasExpired } from "../../src/core/principal.ts";
import { type Checkout, ProjectFolder } from "../../src/core/projects/checkout.ts";
import { ProjectRef } from "../../src/core/projects/project.ts";
import { folderIdOf, relayIdOf } from "../../src/core/protocol/bridge.ts";
import {
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  FromRelay,
  type Hello,
  MAX_MESSAGE_BYTES,
  PING,
  PING_INTERVAL_MS,
  PONG,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import { VERSION } from "../../src/core/version.ts";
import type { ObjectEnv } from "../env.ts";
import { erase, isErased } from "../support/erasure.ts";
import { migrate, selectJson } from "../support/sqlite.ts";
import { Tenant } from "../tenant.ts";
import { Dismissals } from "./dismissals.ts";
import { PendingCalls, relayGone } from "./pending-calls.ts";
import { presenceChanged } from "./recent-presence.ts";
import { type Process, processOf, Session, sessionOf } from "./session.ts";
import { type NamedTarget, TargetNames, type WhichTarget } from "./target-names.ts";

const MIGRATIONS = [
  "CREATE TABLE checkouts (id TEXT PRIMARY KEY, checkout TEXT NOT NULL) WITHOUT ROWID;",
  "CREATE TABLE deleted_projects (id TEXT PRIMARY KEY) WITHOUT ROWID;",
];

/** A laptop that falls asleep closes nothing. Its silence is the only sign. */
const SILENCE_MS = 3 * PING_INTERVAL_MS;
const LastProject = ProjectRef.optional();
const CLOSE_GOING_AWAY = 1001;
const REDIAL_MS = 3_000;
const POLL_MS = 50;
const MAX_RELAYS = 500;
const DISMISSED = "This relay was disconnected in the dashboard, and stays off until it is started again.";

export type OnlineRelay = Process & { root: string; project: ProjectRef; connectedAt: number };

export interface Presence {
  /** Most recently connected first. */
  checkouts: Checkout[];
  lastProject: ProjectRef | undefined;
}

/** One for each user in each workspace: their relays' sockets. Nobody else's calls can name it. */
export class RelayHub extends DurableObject<ObjectEnv> {
  readonly #pending = new PendingCalls();
  readonly #targets = new TargetNames(this.ctx.storage.kv);
  readonly #dismissals = new Dismissals(this.ctx.storage.kv);

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  /** A socket cannot cross RPC, so the Worker hands over a request that it has authenticated. */
  override fetch(request: Request): Response {
    const session = Session.parse(JSON.parse(new URL(request.url).searchParams.get("session") ?? ""));
    if (this.ctx.getWebSockets().length >= MAX_RELAYS && this.#live().length >= MAX_RELAYS) {
      const message = `One user can connect ${MAX_RELAYS} relays to a workspace. Stop some of them.`;
      const error = { code: "rate_limited", message, retryable: true };
      return Response.json({ error }, { status: 429, headers: { "Retry-After": String(SILENCE_MS / 1_000) } });
    }
    const { 0: client, 1: server } = new WebSocketPair();
    this.ctx.acceptWebSocket(server, [session.principal.credentialId]);
    server.serializeAttachment(session);
    this.#closeExpired();
    return new Response(null, { status: 101, webSocket: client });
  }

  /** A bridge's relay serves that bridge alone, and where it has one, in place of the newest of the others. */
  presence(bridge?: string): Presence {
    const relays = this.#live().flatMap(({ relayId, process }) =>
      relayId ? { relayId, isServer: process?.kind === "server" } : [],
    );
    const checkoutOf = (id: string): Checkout[] => {
      const here = relays.filter(({ relayId }) => folderIdOf(relayId) === id);
      const chosen =
        here.find(({ relayId }) => bridge && relayId === relayIdOf(id, bridge)) ??
        here.find(({ relayId, isServer }) => isServer || relayId === id);
      if (!chosen) return [];
      const servers = [...new Set(here.flatMap(({ relayId, isServer }) => (isServer ? relayId : [])))];
      return this.#folder(id).map((folder) => ({ ...folder, relayId: chosen.relayId, servers }));
    };
    return {
      checkouts: [...new Set(relays.map(({ relayId }) => folderIdOf(relayId)))].flatMap(checkoutOf),
      lastProject: LastProject.parse(this.ctx.storage.kv.get("last_project")),
    };
  }

  /** Every process that is connected, newest first. */
  online(): OnlineRelay[] {
    const relays = this.#live().flatMap(({ relayId, process, connectedAt }) =>
      relayId && process
        ? this.#folder(folderIdOf(relayId)).map(({ root, project }) => ({ ...process, root, project, connectedAt }))
        : [],
    );
    return relays.filter(({ id }, at) => relays.findIndex((other) => other.id === id) === at);
  }

  hasHadRelay(): boolean {
    return this.ctx.storage.sql.exec("SELECT 1 FROM checkouts LIMIT 1").toArray().length > 0;
  }

  /** Ends one process's relay for as long as that process lives. False when it is not connected. */
  dismiss(processId: string): boolean {
    const relays = this.#live().filter(({ process }) => process?.id === processId);
    if (relays.length > 0) this.#dismissals.add(processId);
    for (const { socket, process } of relays) this.#turnAway(socket, process);
    return relays.length > 0;
  }

  noteUse(project: ProjectRef): void {
    const { sql, kv } = this.ctx.storage;
    const isDeleted = sql.exec("SELECT 1 FROM deleted_projects WHERE id = ?", project.id).toArray().length > 0;
    if (!isDeleted && !isErased(this.ctx.storage)) kv.put("last_project", project);
    presenceChanged();
  }

  /** Its relays dial again, and so start a new project. Those of other projects are left alone. */
  forgetProject(id: string): void {
    const { sql, kv } = this.ctx.storage;
    sql.exec("INSERT OR IGNORE INTO deleted_projects VALUES (?)", id);
    if (ProjectRef.optional().parse(kv.get("last_project"))?.id === id) kv.delete("last_project");
    const deleted = sql.exec("DELETE FROM checkouts WHERE checkout ->> '$.project.id' = ? RETURNING id", id);
    const folderIds = Array.from(deleted, (row) => String(row.id));
    this.#targets.forgetIn(folderIds);
    presenceChanged();
    for (const { socket, relayId } of this.#live()) {
      // One that is being welcomed may have been given the project already.
      if (!relayId || folderIds.includes(folderIdOf(relayId))) this.#close(socket, CLOSE_GOING_AWAY, "Dial again.");
    }
  }

  /** For good: the user's account, or the workspace, is deleted. */
  erase(): Promise<void> {
    this.disconnect("This account was deleted.");
    return erase(this.ctx, MIGRATIONS);
  }

  noteTarget(target: NamedTarget): void {
    if (!isErased(this.ctx.storage)) this.#targets.note(target);
  }

  /** Asks the relay that holds a target. It is given a moment to dial again, as it must after a deploy. */
  askTarget(which: WhichTarget, operation: string, input: string): Promise<Result<{ project: string; reply: string }>> {
    return toResult(async () => {
      const target = this.#targets.find(which);
      const { name, checkoutId: relayId, project } = target;
      for (let waited = 0; waited < REDIAL_MS && !this.#socketOf(relayId); waited += POLL_MS)
        await scheduler.wait(POLL_MS);
      const reply = await this.#ask(relayId, operation, { ...JSON.parse(input), name });
      if (operation === "stop_target") this.#targets.forget(target);
      return { project, reply };
    });
  }

  /** Input and output are JSON text: the hub carries operations without knowing them. */
  ask(request: { relayId: string; operation: string; input: string }): Promise<Result<string>> {
    return toResult(() => this.#ask(request.relayId, request.operation, JSON.parse(request.input)));
  }

  /** Ends one credential's relays, or with none named all of them. They do not dial again. */
  disconnect(reason: string, credentialId?: string): void {
    for (const socket of this.ctx.getWebSockets(credentialId)) this.#close(socket, CLOSE_REVOKED, reason);
  }

  /** Has each relay dial again, and so learn its project anew. */
  redial(): void {
    for (const socket of this.ctx.getWebSockets()) this.#close(socket, CLOSE_GOING_AWAY, "Dial again.");
  }

  override alarm(): void {
    this.#closeExpired();
  }

  override async webSocketMessage(socket: WebSocket, data: string | ArrayBuffer): Promise<void> {
    if (typeof data !== "string" || data.length > MAX_MESSAGE_BYTES) {
      return this.#close(socket, CLOSE_BAD_MESSAGE, "A message must be JSON text of at most 1 MB.");
    }
    const message = parseJson(FromRelay, data);
    if (message?.type === "reply") return this.#pending.settle(socket, message.id, message.result);
    if (sessionOf(socket).relayId !== undefined) return;
    if (message) return this.#welcome(socket, message);
    this.#close(socket, CLOSE_BAD_MESSAGE, "The first message must be a well-formed hello.");
  }

  override webSocketClose(socket: WebSocket): void {
    this.#close(socket, CLOSE_GOING_AWAY, "Closed.");
  }

  override webSocketError(socket: WebSocket): void {
    this.#close(socket, CLOSE_GOING_AWAY, "Broken.");
  }

  async #ask(relayId: string, operation: string, input: unknown): Promise<string> {
    const socket = this.#socketOf(relayId);
    if (!socket) throw relayGone();
    return JSON.stringify(unwrap(await this.#pending.ask(socket, operation, input)) ?? null);
  }

  #socketOf(id: string): WebSocket | undefined {
    return this.#live().find(({ relayId, process }) => relayId === id || process?.id === id)?.socket;
  }

  #folder(id: string): Omit<Checkout, "relayId" | "servers">[] {
    return selectJson(this.ctx.storage.sql, ProjectFolder, "SELECT checkout FROM checkouts WHERE id = ?", id);
  }

  #turnAway(socket: WebSocket, process: Process | undefined): void {
    this.#close(socket, process?.knowsDismissal ? CLOSE_DISMISSED : CLOSE_REVOKED, DISMISSED);
  }

  async #welcome(socket: WebSocket, hello: Hello): Promise<void> {
    const { folder, repository, bridge, server } = hello;
    const session = sessionOf(socket);
    const { workspace, user } = session.principal;
    const tenant = new Tenant(this.env, workspace.id);
    // The Worker may have let it in on a cached answer. A revocation from here on finds the socket.
    const now = await tenant.gate((gate) => gate.authenticate(workspace.id, session.handle));
    if (!now.ok) return this.#close(socket, CLOSE_GOING_AWAY, "The credential cannot be checked just now.");
    if (!now.value?.scopes.includes("relay")) return this.#close(socket, CLOSE_REVOKED, "This credential was revoked.");
    const found = await toResult(() => tenant.gate((gate) => gate.ensureRepositoryProject(workspace.id, repository)));
    if (!found.ok) {
      const { code, message } = found.error;
      return this.#close(socket, code === "limit_reached" ? CLOSE_BAD_MESSAGE : CLOSE_GOING_AWAY, message);
    }
    const { id, name } = found.value;
    if (socket.readyState !== WebSocket.OPEN) return;
    const process = processOf(hello);
    if (this.#dismissals.has(process.id)) return this.#turnAway(socket, process);

    const checkout = { ...folder, project: { id, name } };
    this.ctx.storage.sql.exec("INSERT OR REPLACE INTO checkouts VALUES (?, ?)", checkout.id, JSON.stringify(checkout));
    this.noteUse(checkout.project);
    const relayId = relayIdOf(folder.id, bridge ?? server);
    socket.serializeAttachment({ ...session, relayId, process } satisfies Session);
    const welcome: Welcome = {
      type: "welcome",
      project: checkout.project,
      workspace: workspace.name,
      user: user.email,
      version: VERSION,
    };
    socket.send(JSON.stringify(welcome));
  }

  #closeExpired(): void {
    let next = Number.POSITIVE_INFINITY;
    for (const socket of this.ctx.getWebSockets()) {
      const { principal } = sessionOf(socket);
      if (hasExpired(principal, Date.now())) this.#close(socket, CLOSE_REVOKED, "This key has expired.");
      else next = Math.min(next, principal.expiresAt ?? next);
    }
    if (Number.isFinite(next)) void this.ctx.storage.setAlarm(next);
  }

  /** Newest first, so that a relay which has dialled again takes over from its own half-open socket. */
  #live(): (Session & { socket: WebSocket })[] {
    return this.ctx
      .getWebSockets()
      .map((socket) => ({ ...sessionOf(socket), socket }))
      .filter(({ socket, connectedAt }) => {
        const heardAt = this.ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? connectedAt;
        if (Date.now() - heardAt > SILENCE_MS) this.#close(socket, CLOSE_GOING_AWAY, "Silent for too long.");
        return socket.readyState === WebSocket.OPEN;
      })
      .sort((a, b) => b.connectedAt - a.connectedAt);
  }

  #close(socket: WebSocket, code: number, reason: string): void {
    this.#pending.abandon(socket);
    presenceChanged();
    if (socket.readyState === WebSocket.OPEN) socket.close(code, reason);
  }
}
