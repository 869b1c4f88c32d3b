import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { Failure } from "../../core/failure.ts";
import type { Signal } from "../../core/protocol/capture.ts";
import type { Root } from "../root.ts";
import { answer } from "./http/answers.ts";
import { Forwarder, tunnel } from "./http/forward.ts";
import { hasLocalHost } from "./http/request-checks.ts";
import { MAX_HEADER_BYTES, Upstream } from "./http/upstream.ts";
import { ReportReceiver } from "./report-receiver.ts";
import { SignalWriter } from "./signals.ts";
import { ScriptCache } from "./stacks/scripts.ts";
import { OWN_PATH, PORT_VARIABLE } from "./wire.ts";

interface PageProxyOptions {
  root: Root;
  /** 0 for any. */
  port: number;
  /** The dev server's origin, once it is known. */
  upstream: () => string | undefined;
  /** Nothing is passed on, and the dev server is asked only for the scripts that a report names. */
  onlyReports?: boolean;
  onSignal: (signal: Signal) => void;
}

interface PageProxy {
  origin: string;
  /** For the dev command, where the Vite plugin reads it. */
  env: Record<string, string>;
  close(): Promise<void>;
}

/** Starts a loopback proxy in front of a dev server, which reports what happens in the pages that it serves. */
export async function startPageProxy(options: PageProxyOptions): Promise<PageProxy> {
  const { root, port, onlyReports = false, onSignal } = options;
  const upstream = new Upstream(options.upstream);
  const scripts = new ScriptCache(upstream);
  const receiver = new ReportReceiver(new SignalWriter(root, upstream, scripts), onSignal);
  const forwarder = new Forwarder(upstream, scripts);
  const sockets = new Set<Socket>();

  function route(request: IncomingMessage, response: ServerResponse): void {
    if (!hasLocalHost(request)) answer(response, 403, "Dejabug's proxy answers only to localhost and 127.0.0.1.");
    else if (!request.url?.startsWith("/")) answer(response, 400, "Dejabug's proxy serves only its dev server.");
    else if (request.url.startsWith(OWN_PATH)) receiver.serve(request, response).catch(() => response.destroy());
    else if (onlyReports) answer(response, 404, "With --no-proxy, open the dev server's own address.");
    else forwarder.forward(request, response).catch(() => response.destroy());
  }

  async function listen(host: string, wanted: number): Promise<Server> {
    const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0 }, route);
    if (!onlyReports) server.on("upgrade", (request, socket, head) => tunnel(upstream, request, socket, head));
    server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
    await once(server.listen(wanted, host), "listening");
    return server;
  }

  const server = await listen("127.0.0.1", port).catch((error: NodeJS.ErrnoException) => {
    const why = error.code === "EADDRINUSE" ? "it is in use" : error.message;
    throw new Failure("invalid_argument", `The proxy cannot listen on port ${port}: ${why}.`);
  });
  const address = server.address();
  const bound = typeof address === "object" && address ? address.port : port;
  const servers = [server];
  // `localhost` shares cookies with the project's other servers. It may mean ::1, which must not be someone else.
  const host = await listen("::1", bound).then(
    (second) => servers.push(second) && "localhost",
    (error: NodeJS.ErrnoException) => (error.code === "EADDRINUSE" ? "127.0.0.1" : "localhost"),
  );

  return {
    origin: `http://${host}:${bound}`,
    env: { [PORT_VARIABLE]: String(bound), DEJABUG_VITE_PLUGIN: new URL("vite.mjs", import.meta.url).href },
    async close() {
      const closed = servers.map((each) => new Promise((resolve) => each.close(resolve)));
      for (const socket of sockets) socket.destroy();
      upstream.close();
      await Promise.all([...closed, receiver.settled()]);
    },
  };
}
