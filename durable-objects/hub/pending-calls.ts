import { withDeadline } from "../../src/core/deadline.ts";
import { Failure, type Result } from "../../src/core/failure.ts";
import { isTooDeep, MAX_JSON_DEPTH } from "../../src/core/json.ts";
import { type Ask, MAX_MESSAGE_BYTES } from "../../src/core/protocol/messages.ts";
import { getDeadlineMs } from "../../src/core/protocol/operations.ts";

const TOO_DEEP: Result<never> = {
  ok: false,
  error: { code: "too_large", message: `The relay's answer is nested more than ${MAX_JSON_DEPTH} levels deep.` },
};

/** Questions that relays have yet to answer. A waiting caller keeps the hub awake, so memory is enough. */
export class PendingCalls {
  readonly #calls = new Map<string, { socket: WebSocket; settle: (result: Result<unknown>) => void }>();

  async ask(socket: WebSocket, operation: string, input: unknown): Promise<Result<unknown>> {
    const ask: Ask = { type: "ask", id: crypto.randomUUID(), operation, input };
    const text = JSON.stringify(ask);
    // The relay would drop the connection, and with it every other call.
    if (text.length * 3 > MAX_MESSAGE_BYTES && new TextEncoder().encode(text).length > MAX_MESSAGE_BYTES) {
      throw new Failure("too_large", "These arguments come to more than 1 MB, the most that a relay is sent.");
    }
    socket.send(text);
    const reply = new Promise<Result<unknown>>((settle) => this.#calls.set(ask.id, { socket, settle }));
    try {
      return await withDeadline(
        reply,
        getDeadlineMs(operation),
        "The relay did not answer in time. Is its machine asleep?",
      );
    } finally {
      this.#calls.delete(ask.id);
    }
  }

  /** Only the socket that was asked may answer. */
  settle(socket: WebSocket, id: string, result: Result<unknown>): void {
    const call = this.#calls.get(id);
    if (call?.socket === socket) call.settle(isTooDeep(result) ? TOO_DEEP : result);
  }

  abandon(socket: WebSocket): void {
    const { code, message } = relayGone();
    for (const id of this.#calls.keys()) this.settle(socket, id, { ok: false, error: { code, message } });
  }
}

export function relayGone(): Failure {
  return new Failure("unavailable", "The relay disconnected. It dials again by itself, so try again shortly.");
}
