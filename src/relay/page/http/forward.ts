import { randomBytes } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { type Duplex, pipeline as pipeStreams } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ScriptCache } from "../stacks/scripts.ts";
import { OWN_PATH } from "../wire.ts";
import { answerWaiting } from "./answers.ts";
import { findEncoding, readableEncodings } from "./encodings.ts";
import { injectInto, widenPolicy } from "./inject.ts";
import { hasLocalHost, hasOwnOrigin, isNavigation } from "./request-checks.ts";
import { awaitResponse, type Upstream } from "./upstream.ts";

const POLICY_HEADERS = ["content-security-policy", "content-security-policy-report-only"];
const STALE_HEADERS = ["content-length", "accept-ranges", "content-md5", "content-digest", "repr-digest"];

/** Passes requests to the dev server. Only a page's HTML is changed on the way back. */
export class Forwarder {
  readonly #upstream: Upstream;
  readonly #scripts: ScriptCache;
  readonly #nonce = randomBytes(12).toString("hex");
  /** Appended to the ETag of an injected page, so that a cached copy without this run's script is never revalidated. */
  readonly #etagSuffix = `-dejabug-${randomBytes(4).toString("hex")}`;

  constructor(upstream: Upstream, scripts: ScriptCache) {
    this.#upstream = upstream;
    this.#scripts = scripts;
  }

  async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const target = this.#upstream.url;
    if (!target) return answerWaiting(request, response, "The dev server has not yet printed its address.");
    const { method, url: path = "/" } = request;
    const onward = this.#upstream.request(target, { method, path, headers: this.#buildHeaders(request, target) });
    response.once("close", () => onward.destroy());
    request.pipe(onward);
    const reply = await awaitResponse(onward).catch((error: NodeJS.ErrnoException) => {
      request.resume();
      answerWaiting(request, response, `The dev server at ${target.origin} does not answer (${error.code}).`);
    });
    if (reply) await this.#passBack(request, reply, response);
  }

  #buildHeaders(request: IncomingMessage, target: URL): IncomingHttpHeaders {
    const headers = buildRequestHeaders(request, target);
    const { "if-none-match": validator, "sec-fetch-dest": destination, accept } = headers;
    const isScript = destination === "script";
    if (isScript || isNavigation(request)) headers["accept-encoding"] = readableEncodings(headers["accept-encoding"]);

    const isCachedPage = validator && isNavigation(request) && accept?.includes("text/html");
    if (validator?.includes(this.#etagSuffix)) headers["if-none-match"] = validator.replaceAll(this.#etagSuffix, "");
    // The browser's cached copy never passed through us, so it lacks our script or we lack its map. Force a full
    // response.
    else if (isScript ? this.#scripts.wants(request.url ?? "") : isCachedPage) {
      delete headers["if-none-match"];
      delete headers["if-modified-since"];
    }
    return headers;
  }

  async #passBack(request: IncomingMessage, reply: IncomingMessage, response: ServerResponse): Promise<void> {
    const { statusCode: status = 502, statusMessage } = reply;
    const { host = "", "if-none-match": validator } = request.headers;
    const headers = buildResponseHeaders(reply, host, this.#upstream);
    const { "content-type": type = "", "content-disposition": disposition = "" } = headers;
    const encoding = findEncoding(headers["content-encoding"]);
    const isShown = isNavigation(request) && !/^\s*attachment/i.test(disposition);
    const isPage = isShown && /^\s*text\/html\b/i.test(type) && encoding && ![204, 206, 304].includes(status);
    const isUnchangedPage = status === 304 && (validator ? validator.includes(this.#etagSuffix) : isShown);
    const injection = { source: host + OWN_PATH, nonce: this.#nonce };

    // A 304's headers replace those of the browser's copy.
    if (isPage || isUnchangedPage) this.#rewritePageHeaders(headers, injection.source);
    response.writeHead(status, statusMessage, headers).flushHeaders();
    if (isPage && request.method !== "HEAD") {
      const inject = (body: AsyncIterable<Buffer>): AsyncIterable<Buffer> => injectInto(body, type, injection);
      return pipeline(reply, encoding.decoder(), inject, encoding.encoder(), response);
    }
    if (status === 200 && request.method === "GET" && encoding && /(?:java|ecma)script/i.test(type))
      this.#scripts.keep(request.url ?? "", reply, encoding);
    return pipeline(reply, response);
  }

  #rewritePageHeaders(headers: IncomingHttpHeaders, source: string): void {
    for (const name of STALE_HEADERS) delete headers[name];
    if (headers.etag) headers.etag = headers.etag.replace(/"?$/, (quote) => this.#etagSuffix + quote);
    headers.vary = headers.vary ? `${headers.vary}, Sec-Fetch-Mode` : "Sec-Fetch-Mode";
    for (const name of POLICY_HEADERS) {
      if (headers[name]) headers[name] = widenPolicy(String(headers[name]), source, this.#nonce);
    }
  }
}

/** RFC 9110, 7.6.1. Node undoes and redoes a chunked body by itself. */
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "te", "trailer", "upgrade"];

function dropHopByHop(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** What the dev server would get if the page were its own. A foreign page's Origin stays, for it to judge. */
function buildRequestHeaders(request: IncomingMessage, target: URL): IncomingHttpHeaders {
  const headers = { ...dropHopByHop(request.headers), host: target.host };
  const own = `http://${request.headers.host}`;
  if (hasOwnOrigin(request)) headers.origin = target.origin;
  if (headers.referer?.startsWith(`${own}/`)) headers.referer = target.origin + headers.referer.slice(own.length);
  return headers;
}

/** Redirects and cookies that name the dev server are made to name the proxy. */
function buildResponseHeaders(reply: IncomingMessage, host: string, upstream: Upstream): IncomingHttpHeaders {
  const { "transfer-encoding": _, ...headers } = dropHopByHop(reply.headers);
  const origin = /^(?:https?:)?\/\/[^/?#]+/i.exec(headers.location ?? "")?.[0];
  if (origin && URL.canParse(origin, "http://host") && upstream.has(new URL(origin, "http://host")))
    headers.location = `http://${host}${headers.location?.slice(origin.length)}`;

  const withoutOwnDomain = (cookie: string): string =>
    cookie.replace(/;\s*domain=\.?([^;]*)/i, (whole, domain) => (domain === upstream.url?.hostname ? "" : whole));
  if (headers["set-cookie"]) headers["set-cookie"] = headers["set-cookie"].map(withoutOwnDomain);
  return headers;
}

/** Passes on a WebSocket's handshake, and then its bytes. */
export function tunnel(upstream: Upstream, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const refuse = (status: string): void => void socket.end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`);
  const target = upstream.url;
  socket.on("error", () => socket.destroy());
  if (!hasLocalHost(request) || !request.url?.startsWith("/")) refuse("403 Forbidden");
  else if (!target) refuse("503 Service Unavailable");
  else {
    const { upgrade } = request.headers;
    const headers = { ...buildRequestHeaders(request, target), connection: "upgrade", upgrade };
    const onward = upstream.request(target, { method: request.method, path: request.url, headers });
    socket.once("close", () => onward.destroy());
    onward.on("error", () => refuse("503 Service Unavailable"));
    onward.once("response", (reply) => refuse(`${reply.resume().statusCode} ${reply.statusMessage}`));
    onward.once("upgrade", ({ rawHeaders }, server, serverHead) => {
      const lines = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`, "latin1");
      socket.write(serverHead);
      server.setNoDelay().write(head);
      pipeStreams(socket, server, socket, () => server.destroy());
    });
    onward.end();
  }
}
