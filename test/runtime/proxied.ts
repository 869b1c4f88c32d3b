import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Signal } from "../../src/core/protocol/capture.ts";
import { printable } from "../../src/core/text/printable.ts";
import { startPageProxy } from "../../src/relay/page/proxy.ts";
import { openRoot } from "../../src/relay/root.ts";
import { scratch } from "../support/projects.ts";

/** A proxy, and what it has captured. Set `upstream` once there is a server. */
export async function proxyFor(folder = scratch(), upstream?: string) {
  const signals: Signal[] = [];
  const proxy = await startPageProxy({
    root: await openRoot(folder),
    port: 0,
    upstream: () => captured.upstream,
    onSignal: (signal) => signals.push(Signal.parse(signal)),
  });
  onTestFinished(() => proxy.close());
  const matching = (kind: string, text = "") =>
    signals.filter((each) => each.kind === kind && each.text.includes(text));
  /** Waits for the nth signal of a kind that has this text. */
  async function signal(kind: string, text = "", nth = 1) {
    await expect.poll(() => matching(kind, text).length, { message: `${kind} ${text}` }).toBeGreaterThanOrEqual(nth);
    return matching(kind, text)[nth - 1];
  }
  const captured = { ...proxy, upstream, signals, matching, signal };
  return captured;
}

export async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** Serves texts by path, with the type that the path implies. Any other path is not found. */
export function site(files: Record<string, string | Buffer>, headers = {}) {
  return listen(({ url }, response) => {
    const path = url.replace(/\?.*/, "");
    const type = path.endsWith(".js") ? "text/javascript" : path.endsWith(".map") ? "application/json" : "text/html";
    response.writeHead(path in files ? 200 : 404, { "content-type": type, ...headers }).end(files[path]);
  });
}

export async function startVite(root: string, env = {}, folder = ".") {
  const args = [join(root, "node_modules/vite/bin/vite.js"), "--host", "127.0.0.1", "--port", "0"];
  const vite = spawn(process.execPath, args, { cwd: join(root, folder), env: { ...process.env, ...env } });
  const exited = once(vite, "exit");
  onTestFinished(async () => void (vite.kill() && (await exited)));
  let printed = "";
  for (const stream of [vite.stdout, vite.stderr]) stream.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printable(printed)).toMatch(/Local: +http:\S+\//);
  return /http:\/\/127\.0\.0\.1:\d+/.exec(printable(printed))[0];
}

export const NAVIGATION = { accept: "text/html", "sec-fetch-mode": "navigate", "sec-fetch-dest": "document" };

/** Unlike fetch, it sends any header as given, and decodes nothing. */
export async function open(url: string, headers: object = NAVIGATION, body?: string) {
  const method = body === undefined ? "GET" : "POST";
  const [response] = await once(request(url, { method, headers: { ...headers }, agent: false }).end(body), "response");
  return response;
}

export async function ask(...asked: Parameters<typeof open>) {
  const response = await open(...asked);
  const bytes = Buffer.concat(await response.toArray());
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}

/** Reports texts as a page of this origin would. */
export async function reporter(origin: string) {
  const token = /\("([\da-f]{48})"\)/.exec((await ask(`${origin}/__dejabug/capture.js`, {})).text)[1];
  let number = 0;
  return (texts: string[], headers = {}) => {
    const events = texts.map((text) => ({ number: ++number, kind: "error", level: "error", text, path: "/" }));
    const body = JSON.stringify({ visit: "visit", isWebview: false, events });
    return ask(`${origin}/__dejabug/report`, { origin, "x-dejabug-token": token, ...headers }, body);
  };
}
