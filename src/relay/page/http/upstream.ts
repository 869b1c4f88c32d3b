import { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders, request as plain } from "node:http";
import { request as secure } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { isLocalName } from "./request-checks.ts";

const FETCH_MS = 5_000;
const POLL_MS = 50;
/** Cookies on `localhost` pile up across projects, so the limit on headers is left to the dev server. */
export const MAX_HEADER_BYTES = 256 * 1024;

/** The dev server. The proxy connects to nothing else. */
export class Upstream {
  readonly #getOrigin: () => string | undefined;
  readonly #open = new Set<ClientRequest>();
  #isClosed = false;
  #waitUntil: number | undefined;

  constructor(getOrigin: () => string | undefined) {
    this.#getOrigin = getOrigin;
  }

  get url(): URL | undefined {
    const origin = this.#getOrigin();
    return origin && !this.#isClosed && URL.canParse(origin) ? new URL(origin) : undefined;
  }

  /** Whether an address is the dev server's, by any of this machine's names. */
  has({ host, hostname, port }: URL): boolean {
    const own = this.url;
    return host === own?.host || (port === own?.port && isLocalName(hostname) && isLocalName(own.hostname));
  }

  /** Each request opens a new connection, since a restarted server would have closed a pooled one. */
  request(url: URL, options: { method?: string; path?: string; headers?: OutgoingHttpHeaders }): ClientRequest {
    const request = (url.protocol === "https:" ? secure : plain)(url, {
      ...options,
      agent: false,
      maxHeaderSize: MAX_HEADER_BYTES,
      // A dev server signs its own certificate.
      rejectUnauthorized: !isLocalName(url.hostname),
    });
    this.#open.add(request);
    return request.once("close", () => this.#open.delete(request));
  }

  /** Undefined unless it comes whole, in time and within the limit. Redirects are not followed. */
  async fetch(path: string, maxBytes: number): Promise<Buffer | undefined> {
    const url = await this.#waitForUrl();
    if (!url) return undefined;
    const request = this.request(url, { path, headers: { accept: "*/*" } });
    const timer = setTimeout(() => request.destroy(), FETCH_MS);
    try {
      const response = await awaitResponse(request.end());
      const isFound = response.statusCode === 200 && !response.headers["content-type"]?.includes("html");
      return isFound ? await readUpTo(response, maxBytes) : undefined;
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
      request.destroy();
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const request of this.#open) request.destroy();
  }

  /** A page with the Vite plugin can report before its server has been found, so the first few seconds wait for it. */
  async #waitForUrl(): Promise<URL | undefined> {
    this.#waitUntil ??= performance.now() + FETCH_MS;
    while (!this.url && !this.#isClosed && performance.now() < this.#waitUntil) await sleep(POLL_MS);
    return this.url;
  }
}

export function awaitResponse(request: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request.once("response", resolve).on("error", reject));
}

export async function readUpTo(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
