import { once } from "node:events";
import { inject, onTestFinished } from "vitest";
import WebSocket from "ws";

/** A relay whose answers the test writes, to hold a call open or to answer badly. */
export async function fakeRelay(user: { headers: Record<string, string> }, gateway = inject("gateway")) {
  const socket = new WebSocket(`${gateway.url.replace("http", "ws")}/relay`, { headers: user.headers });
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  const next = async () => JSON.parse(String((await once(socket, "message"))[0]));
  const hello = {
    type: "hello",
    version: "0.3.0",
    instance: crypto.randomUUID(),
    machine: "fake",
    folder: { id: "fake", root: "/fake" },
    repository: { folderId: "fake", folderName: "fake" },
  };
  socket.send(JSON.stringify(hello));
  await next();

  return {
    socket,
    nextAsk: next,
    reply: ({ id }, value: unknown) => socket.send(JSON.stringify({ type: "reply", id, result: { ok: true, value } })),
  };
}
