import { withDeadline } from "../../src/core/deadline.ts";
import { Failure, type Result } from "../../src/core/failure.ts";
import type { Ask } from "../../src/core/protocol/messages.ts";
import { deadlineOf } from "../../src/core/protocol/operations.ts";

/** Questions that relays have yet to answer. A waiting caller keeps the hub awake, so memory is enough. */
export class PendingCalls {
  readonly #calls = new Map<string, { socket: WebSocket; settle: (result: Result<unknown>) => void }>();

  async ask(socket: WebSocket, operation: string, input: unknown): Promise<Result<unknown>> {
    const ask: Ask = { type: "ask", id: crypto.randomUUID(), operation, input };
    socket.send(JSON.stringify(ask));
    const reply = new Promise<Result<unknown>>((settle) => this.#calls.set(ask.id, { socket, settle }));
    try {
      return await withDeadline(
        reply,
        deadlineOf(operation),
        "The relay did not answer in time. Is its machine asleep?",
      );
    } finally {
      this.#calls.delete(ask.id);
    }
  }

  /** Only the socket that was asked may answer. */
  settle(socket: WebSocket, id: string, result: Result<unknown>): void {
    const call = this.#calls.get(id);
    if (call?.socket === socket) call.settle(result);
  }

  abandon(socket: WebSocket): void {
    const { code, message } = relayGone();
    for (const id of this.#calls.keys()) this.settle(socket, id, { ok: false, error: { code, message } });
  }
}

export function relayGone(): Failure {
  return new Failure("unavailable", "The relay disconnected. It dials again by itself, so try again shortly.");
}
