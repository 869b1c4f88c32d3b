import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { expect, inject, onTestFinished, test } from "vitest";
import WebSocket, { WebSocketServer } from "ws";
import { Session } from "../../durable-objects/hub/connections.ts";
import { CLOSE_BAD_MESSAGE } from "../../src/core/protocol/messages.ts";
import { isTooOld } from "../../src/core/protocol/versions.ts";
import { runCli } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { repository, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const { url } = inject("gateway");
const UPDATE = "This Dejabug is too old: run `npm i -g https://bugs.example.com/dejabug.tgz --allow-remote=root`.";
const WHERE = { folder: { id: "f", root: "/f" }, repository: { folderId: "f", folderName: "f" } };

test("every release before 0.3.0 is too old", () => {
  expect(["0.1.0", "0.2.0", "0.2.11", "0.3.0", "0.10.0", "1.0.0"].filter(isTooOld)).toEqual([
    "0.1.0",
    "0.2.0",
    "0.2.11",
  ]);
});

test("a relay of 0.2.0 is told how to update, with a close code after which it does not dial again", async () => {
  const dev = await newUser();
  const socket = new WebSocket(`${url.replace("http", "ws")}/relay`, { headers: dev.headers });
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "hello", version: "0.2.0", ...WHERE, machine: "laptop", instance: "one" }));
  const [code, reason] = await once(socket, "close");
  expect([code, String(reason)]).toEqual([CLOSE_BAD_MESSAGE, UPDATE]);
  expect((await dev.call("debug_setup", {})).relays).toEqual([]);
});

const REFUSED = [400, { error: { code: "unsupported", message: UPDATE, retryable: false } }];
const ANSWERED = [200, expect.objectContaining({ state: "unseen" })];

test.each([
  ["a command line of 0.2.0, which sends no User-Agent", {}, REFUSED],
  ["a command line that names an old version", { "User-Agent": "dejabug/0.2.9" }, REFUSED],
  ["a newer command line", { "User-Agent": "dejabug/9.0.0" }, ANSWERED],
  ["any other HTTP client", { "User-Agent": "curl/8.5.0" }, ANSWERED],
])("a lookup by %s", async (_, agent, expected) => {
  const headers = { ...(await newUser()).headers, "Content-Type": "application/json", ...agent };
  const sent = request(`${url}/api/memory/lookup`, { method: "POST", headers });
  const [response] = await once(sent.end(JSON.stringify({ ...WHERE, text: trace() })), "response");
  expect([response.statusCode, await json(response)]).toEqual(expected);
});

test.each([
  [["relay"], ["/relay"]],
  [["run", "--", "node", "main.mjs"], ["/api/memory/sightings"]],
  [["memory", "retract", "signature", "--fix", "1"], []],
])("%j says once that a gateway of 0.2.0 is too old, and stops", async (args, expected) => {
  const paths: string[] = [];
  const server = createServer((incoming, response) => {
    if (incoming.url.startsWith("/api")) paths.push(incoming.url);
    response.end(
      JSON.stringify(incoming.url === "/version" ? { name: "dejabug", version: "0.2.0" } : { state: "seen" }),
    );
  });
  const welcome = { type: "welcome", project: { id: "p", name: "p" }, workspace: "w", user: "u", version: "0.2.0" };
  new WebSocketServer({ server }).on("connection", (socket) => {
    paths.push("/relay");
    socket.on("message", () => socket.send(JSON.stringify(welcome)));
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const { code, stderr } = await runCli(args, {
    cwd: repository(),
    env: { DEJABUG_API_BASE: origin, DEJABUG_API_KEY: "key" },
  });
  const sentence = `The gateway at ${origin} is too old for this Dejabug: ask its operator to update it to 0.3.0 or later.`;
  expect([code, stderr.split(sentence).length - 1, paths]).toEqual([1, 1, expected]);
});

test("a socket that hibernated under 0.2.0 is still read", () => {
  const principal = {
    user: { id: "u", email: "dev@example.com" },
    workspace: { id: "w", name: "private", kind: "private" },
    role: "owner",
    scopes: ["relay"],
    credentialId: "k",
  };
  const process = { id: "f:one", kind: "relay", version: "0.2.0", machine: "laptop" };
  const session = { principal, handle: "h", connectedAt: 1, relayId: "f" };
  expect(Session.parse({ ...session, process: { ...process, knowsDismissal: true } })).toEqual({ ...session, process });
});
