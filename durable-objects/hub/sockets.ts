import { withDeadline } from "../../src/core/deadline.ts";
import { Failure, type Result, unwrap } from "../../src/core/failure.ts";
import { isTooDeep, MAX_JSON_DEPTH } from "../../src/core/json.ts";
import { hasExpired } from "../../src/core/principal.ts";
import { type Ask, CLOSE_REVOKED, MAX_MESSAGE_BYTES, PING_INTERVAL_MS } from "../../src/core/protocol/messages.ts";
import { getDeadlineMs } from "../../src/core/protocol/operations.ts";
import { clearRecentConnections, readSession, type Session } from "./connections.ts";

export const CLOSE_GOING_AWAY = 1001;

/** A laptop that falls asleep does not close its socket, so a relay that stops pinging counts as gone. */
const SILENCE_MS = 3 * PING_INTERVAL_MS;
const REDIAL_MS = 3_000;
const POLL_MS = 50;
export const MAX_RELAYS = 500;

const NO_ANSWER = "The relay did not answer in time. Is its machine asleep?";
const GONE = "The relay disconnected. It dials again by itself, so try again shortly.";
const TOO_DEEP = `The relay's answer is nested more than ${MAX_JSON_DEPTH} levels deep.`;

/** A hub's hibernating sockets: which are alive, what each has been asked, and how they end. */
export class Sockets {
  /** Questions that relays have yet to answer. A waiting caller keeps the hub awake, so memory is enough. */
  readonly #calls = new Map<string, { socket: WebSocket; settle: (result: Result<unknown>) => void }>();
  readonly #ctx: DurableObjectState;

  constructor(ctx: DurableObjectState) {
    this.#ctx = ctx;
  }

  accept(session: Session): Response {
    if (this.#ctx.getWebSockets().length >= MAX_RELAYS && this.live().length >= MAX_RELAYS) {
      const message = `One user can connect ${MAX_RELAYS} relays to a workspace. Stop some of them.`;
      const error = { code: "rate_limited", message, retryable: true };
      return Response.json({ error }, { status: 429, headers: { "Retry-After": String(SILENCE_MS / 1_000) } });
    }
    const { 0: client, 1: server } = new WebSocketPair();
    this.#ctx.acceptWebSocket(server, [session.principal.credentialId]);
    server.serializeAttachment(session);
    this.closeExpired();
    return new Response(null, { status: 101, webSocket: client });
  }

  /** Newest first, so that a relay which has dialled again takes over from its own half-open socket. */
  live(): (Session & { socket: WebSocket })[] {
    return this.#ctx
      .getWebSockets()
      .map((socket) => ({ ...readSession(socket), socket }))
      .filter(({ socket, connectedAt }) => {
        const heardAt = this.#ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? connectedAt;
        if (Date.now() - heardAt > SILENCE_MS) this.close(socket, CLOSE_GOING_AWAY, "Silent for too long.");
        return socket.readyState === WebSocket.OPEN;
      })
      .sort((a, b) => b.connectedAt - a.connectedAt);
  }

  /** Gives the reply as JSON text. */
  async ask(relayId: string, operation: string, input: unknown): Promise<string> {
    const socket = this.#find(relayId);
    if (!socket) throw new Failure("unavailable", GONE);
    const ask: Ask = { type: "ask", id: crypto.randomUUID(), operation, input };
    const text = JSON.stringify(ask);
    // The relay would drop the connection, and with it every other call.
    if (text.length * 3 > MAX_MESSAGE_BYTES && new TextEncoder().encode(text).length > MAX_MESSAGE_BYTES) {
      throw new Failure("too_large", "These arguments come to more than 1 MB, the most that a relay is sent.");
    }
    socket.send(text);
    const reply = new Promise<Result<unknown>>((settle) => this.#calls.set(ask.id, { socket, settle }));
    try {
      return JSON.stringify(unwrap(await withDeadline(reply, getDeadlineMs(operation), NO_ANSWER)) ?? null);
    } finally {
      this.#calls.delete(ask.id);
    }
  }

  /** Only the socket that was asked may answer. */
  settle(socket: WebSocket, id: string, result: Result<unknown>): void {
    const call = this.#calls.get(id);
    if (call?.socket !== socket) return;
    call.settle(isTooDeep(result) ? { ok: false, error: { code: "too_large", message: TOO_DEEP } } : result);
  }

  /** Gives a relay that is away a moment to dial again, as it must after a deploy. */
  async waitFor(relayId: string): Promise<void> {
    for (let waited = 0; waited < REDIAL_MS && !this.#find(relayId); waited += POLL_MS) await scheduler.wait(POLL_MS);
  }

  close(socket: WebSocket, code: number, reason: string): void {
    const gone: Result<never> = { ok: false, error: { code: "unavailable", message: GONE } };
    for (const id of this.#calls.keys()) this.settle(socket, id, gone);
    clearRecentConnections();
    if (socket.readyState === WebSocket.OPEN) socket.close(code, reason);
  }

  /** Sets the alarm for the next key to expire. */
  closeExpired(): void {
    let next = Number.POSITIVE_INFINITY;
    for (const socket of this.#ctx.getWebSockets()) {
      const { principal } = readSession(socket);
      if (hasExpired(principal, Date.now())) this.close(socket, CLOSE_REVOKED, "This key has expired.");
      else next = Math.min(next, principal.expiresAt ?? next);
    }
    if (Number.isFinite(next)) void this.#ctx.storage.setAlarm(next);
  }

  #find(id: string): WebSocket | undefined {
    return this.live().find(({ relayId, process }) => relayId === id || process?.id === id)?.socket;
  }
}
