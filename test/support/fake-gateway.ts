import { randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { startCli } from "./cli.ts";

/** The built relay, facing a gateway that checks nothing and asks whatever the test wants. */
export async function relayUnderTest(root: string, env = {}, flags: string[] = [], command = "relay") {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const settings = { DEJABUG_API_BASE: `http://127.0.0.1:${server.address().port}`, DEJABUG_API_KEY: "key", ...env };
  const relay = startCli([command, "--root", root, ...flags], {
    env: settings,
    ...(command === "serve" && { cwd: root }),
  });
  onTestFinished(() => {
    relay.child.kill("SIGKILL");
    server.close();
  });

  const [socket] = await once(server, "connection");
  const messages = on(socket, "message");
  const next = async () => JSON.parse(String((await messages.next()).value[0]));
  const hello = await next();
  const welcome = { type: "welcome", project: { id: "p", name: "p" }, workspace: "w", user: "u" };
  socket.send(JSON.stringify({ ...welcome, version: hello.version }));

  async function ask(operation: string, input: unknown) {
    socket.send(JSON.stringify({ type: "ask", id: randomUUID(), operation, input }));
    return (await next()).result;
  }
  return { relay, socket, hello, ask, read: (path: string, range = {}) => ask("read_file", { path, ...range }) };
}
