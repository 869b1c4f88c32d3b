import type { IncomingMessage } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { requestHeaders } from "./forward.ts";
import { hasLocalHost } from "./request-checks.ts";
import type { Upstream } from "./upstream.ts";

/** Passes on a WebSocket's handshake, and then its bytes. */
export function tunnel(upstream: Upstream, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const refuse = (status: string): void => void socket.end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`);
  const target = upstream.url;
  socket.on("error", () => socket.destroy());
  if (!hasLocalHost(request) || !request.url?.startsWith("/")) refuse("403 Forbidden");
  else if (!target) refuse("503 Service Unavailable");
  else {
    const headers = { ...requestHeaders(request, target), connection: "upgrade", upgrade: request.headers.upgrade };
    const onward = upstream.request(target, { method: request.method, path: request.url, headers });
    socket.once("close", () => onward.destroy());
    onward.on("error", () => refuse("503 Service Unavailable"));
    onward.once("response", (reply) => refuse(`${reply.resume().statusCode} ${reply.statusMessage}`));
    onward.once("upgrade", ({ rawHeaders }, server, serverHead) => {
      const lines = rawHeaders.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`, "latin1");
      socket.write(serverHead);
      server.setNoDelay().write(head);
      pipeline(socket, server, socket, () => server.destroy());
    });
    onward.end();
  }
}
