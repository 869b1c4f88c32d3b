import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { connect, type Socket } from "node:net";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { isLoopback } from "../../core/loopback.ts";

const TIMEOUT_MS = 10_000;
const MAX_BYTES = 1024 * 1024;

interface RequestOptions {
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  maxBytes?: number;
  signal?: AbortSignal;
  /** Runs once connected, and can throw before anything is sent. */
  check?(): Promise<void>;
  /** Called when the headers arrive, so that the caller can limit the wait for a body that may never end. */
  onResponse?(): void;
}

export interface Response {
  /** The address that answered, as a URL writes it. */
  host: string;
  status: number;
  /** As much as arrived, up to `maxBytes`. */
  body: string;
}

/** One HTTP request to this machine, with no DNS, no proxy and no redirect. */
export async function request(url: URL, options: RequestOptions = {}): Promise<Response> {
  const { method, headers, maxBytes = MAX_BYTES, signal = AbortSignal.timeout(TIMEOUT_MS) } = options;
  const { socket, host } = await connectTo(url);
  try {
    await options.check?.();
    const outgoing = httpRequest(url, { method, headers, signal, createConnection: () => socket });
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // After `101 Switching Protocols`, Node emits neither a response nor an error.
      outgoing.on("close", () => reject(new Error("the connection was closed")));
      outgoing.on("response", resolve).on("error", reject).end(options.body);
    });
    options.onResponse?.();
    return { host, status: response.statusCode ?? 0, body: await readBody(response, maxBytes) };
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("unavailable", `No answer came: ${getErrorMessage(error)}.`);
  } finally {
    socket.destroy();
  }
}

export function parsePort(url: URL): number {
  return Number(url.port || 80);
}

async function connectTo(url: URL): Promise<{ socket: Socket; host: string }> {
  if (url.protocol !== "http:" || !isLoopback(url.hostname))
    throw new Failure("refused", `${url.origin} is not loopback.`);
  for (const host of url.hostname === "localhost" ? ["127.0.0.1", "[::1]"] : [url.hostname]) {
    const socket = connect(parsePort(url), host.replace(/[[\]]/g, "")).on("error", () => {});
    if (await once(socket, "connect").catch(() => undefined)) return { socket, host };
  }
  throw new Failure("unavailable", `Nothing accepts connections at ${url.host}.`);
}

async function readBody(response: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  response.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) response.destroy();
  });
  await new Promise((resolve) => response.on("close", resolve).on("error", resolve));
  return Buffer.concat(chunks).subarray(0, maxBytes).toString();
}
