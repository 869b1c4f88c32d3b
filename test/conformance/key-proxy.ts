import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";
import { getAddress } from "../../src/host/port.ts";

/** The conformance tool cannot send a key. This adds one, and passes all else as it came, Host and Origin too. */
export async function keyProxy(gatewayUrl: string, key: string) {
  const server = createServer((incoming, outgoing) => {
    // Raw headers keep their case and their repeats, which some checks are about.
    const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${key}`];
    const upstream = request(gatewayUrl, { method: incoming.method, path: incoming.url, headers, agent: false });
    upstream.on("response", (answer) => {
      outgoing.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    // An error status of the proxy's own could pass for the gateway's refusal.
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${getAddress(server).port}`;
}
