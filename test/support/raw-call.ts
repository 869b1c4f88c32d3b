import { connect } from "node:net";

/** Sends `debug_error` on a bare socket, which a test can reset as a dying client would. */
export function rawDebugCall(url: string, key: string, errorText: string) {
  const { hostname, port } = new URL(url);
  const params = { name: "debug_error", arguments: { errorText } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const socket = connect(Number(port), hostname);
  socket.write(
    `POST /mcp HTTP/1.1\r\nHost: ${hostname}\r\nAuthorization: Bearer ${key}\r\nContent-Type: application/json\r\n` +
      `Accept: application/json, text/event-stream\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
  );
  return socket;
}
