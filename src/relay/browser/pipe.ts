import type { Readable, Writable } from "node:stream";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { Channel } from "../debug/v8/channel.ts";

const Addressed = z.object({ sessionId: z.string().optional() });

/** A channel to the browser or to one tab. It rewords the debugger's failures in terms of pages. */
class BrowserChannel extends Channel {
  override ask<T>(method: string, params: object, answer: z.ZodType<T>): Promise<T> {
    return super.ask(method, params, answer).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.code === "unsupported") throw error;
      if (error.code === "timeout") {
        throw new Failure("timeout", "The page did not answer for 20 s. Its server may hang, or a script may loop.");
      }
      if (error.code === "not_found") throw new Failure("unavailable", "The browser or its tab closed. Try again.");
      throw new Failure("unavailable", `The page may have reloaded meanwhile. Try again. ${error.message}`);
    });
  }
}

/** The DevTools protocol over `--remote-debugging-pipe`: JSON messages, each ending in NUL. */
export class Pipe {
  readonly browser: Channel;
  readonly #input: Writable;
  readonly #tabs = new Map<string, Channel>();

  constructor(input: Writable, output: Readable) {
    this.#input = input.on("error", () => {});
    this.browser = new BrowserChannel((text) => input.write(`${text}\0`));
    let unfinished = "";
    output.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...rest] = chunk.split("\0");
      const messages = [unfinished + first, ...rest];
      unfinished = messages.pop() ?? "";
      for (const text of messages) this.#deliver(text);
    });
    output.on("error", () => {});
    output.on("close", () => {
      for (const channel of [this.browser, ...this.#tabs.values()]) channel.close();
    });
  }

  async attach(targetId: string): Promise<Channel> {
    const attached = z.object({ sessionId: z.string() });
    const { sessionId } = await this.browser.ask("Target.attachToTarget", { targetId, flatten: true }, attached);
    const address = `{"sessionId":${JSON.stringify(sessionId)},`;
    const channel = new BrowserChannel((text) => this.#input.write(`${address}${text.slice(1)}\0`));
    channel.on("Inspector.targetCrashed", z.unknown(), () => channel.close());
    this.#tabs.set(sessionId, channel);
    return channel;
  }

  #deliver(text: string): void {
    const sessionId = parseJson(Addressed, text)?.sessionId;
    (sessionId ? this.#tabs.get(sessionId) : this.browser)?.receive(text);
  }
}
