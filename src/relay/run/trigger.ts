import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { isLoopback } from "../../core/loopback.ts";
import type { TriggerSpec } from "../../core/protocol/debugging.ts";
import { listListeners } from "./processes.ts";
import { parsePort, type Response, request } from "./request.ts";

const POLL_MS = 25;
/** How long a program that listens on other ports has to open this one too. */
const OTHER_PORT_MS = 10_000;
/** How long the body of a streaming response is waited for. */
const BODY_MS = 2_000;
const BODY_BYTES = 16_000;
/** These headers would let a caller send raw bytes of its own on the connection. */
const RESERVED_HEADER = /^(?:host|connection|upgrade|content-length|transfer-encoding|expect)$/i;

/** The server's answer, or why none came. */
export type TriggerAnswer = Response | { error: string };

/** A request that makes a server fail. It goes only to a loopback port that the launched program itself holds. */
export class Trigger {
  readonly #spec: TriggerSpec;
  readonly #url: URL;

  /** Validates the request, so that a bad one is refused before any program is started. */
  static async validate(spec: TriggerSpec): Promise<Trigger> {
    const url = URL.parse(spec.url);
    if (url?.protocol !== "http:" || !isLoopback(url.hostname)) {
      throw new Failure("refused", "A trigger's url must be http:// on localhost, 127.0.0.1 or [::1].");
    }
    if (spec.method?.toUpperCase() === "CONNECT") throw new Failure("refused", "A trigger cannot be a CONNECT.");
    const header = Object.keys(spec.headers ?? {}).find((name) => RESERVED_HEADER.test(name));
    if (header) throw new Failure("refused", `A trigger cannot set the header ${header}.`);
    const trigger = new Trigger(spec, url);
    await trigger.#listOwnPorts(async () => []);
    return trigger;
  }

  private constructor(spec: TriggerSpec, url: URL) {
    this.#spec = spec;
    this.#url = url;
  }

  /** Returns the server's answer, or why none came. Only a refusal is thrown. */
  tryFire(pids: () => Promise<number[]>, signal: AbortSignal, onSend?: () => void): Promise<TriggerAnswer> {
    return this.#fire(pids, signal, onSend).catch((error: unknown) => {
      if (error instanceof Failure && error.code !== "refused") return { error: error.message };
      throw error;
    });
  }

  /** Waits for the program to open the port, then sends the request once. Throws a Failure if no answer comes. */
  async #fire(pids: () => Promise<number[]>, signal: AbortSignal, onSend?: () => void): Promise<Response> {
    const port = parsePort(this.#url);
    let giveUpAt = Number.POSITIVE_INFINITY;
    for (let own: number[] = []; !own.includes(port); own = await this.#listOwnPorts(pids)) {
      if (own.length > 0) giveUpAt = Math.min(giveUpAt, Date.now() + OTHER_PORT_MS);
      if (Date.now() > giveUpAt) {
        const reason = `the program listens on port ${own.join(", ")}, and not on ${port}`;
        throw new Failure("refused", `The trigger was not sent: ${reason}.`);
      }
      if (signal.aborted)
        throw new Failure("unavailable", `It was not sent, as the program never listened on port ${port}.`);
      await sleep(POLL_MS);
    }

    const { body, method = body === undefined ? "GET" : "POST" } = this.#spec;
    const isJson = body !== undefined && parseJson(z.json(), body) !== undefined;
    const enough = new AbortController();
    return request(this.#url, {
      method,
      body,
      headers: { ...(isJson ? { "content-type": "application/json" } : {}), ...this.#spec.headers },
      maxBytes: BODY_BYTES,
      signal: AbortSignal.any([signal, enough.signal]),
      onResponse: () => setTimeout(() => enough.abort(), BODY_MS).unref(),
      // Another program could have taken the port between the check above and the connection.
      check: async () => {
        if (!(await this.#listOwnPorts(pids)).includes(port)) throw this.#refuseForeignPort();
        onSend?.();
      },
    });
  }

  /** The ports that these processes listen on. Throws if anyone else listens on the trigger's, at any address. */
  async #listOwnPorts(pids: () => Promise<number[]>): Promise<number[]> {
    const all = await listListeners(pids);
    if (all.some(({ port, isOurs }) => port === parsePort(this.#url) && !isOurs)) throw this.#refuseForeignPort();
    return [...new Set(all.filter(({ isOurs }) => isOurs).map(({ port }) => port))];
  }

  #refuseForeignPort(): Failure {
    return new Failure(
      "refused",
      `Port ${parsePort(this.#url)} belongs to another program, and a trigger goes only to the one that was launched. Stop that one, or use another port.`,
    );
  }
}
