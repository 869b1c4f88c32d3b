import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Listens on a free loopback port until the test ends, and returns the port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections?.());
  return server.address().port;
}
