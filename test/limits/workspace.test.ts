import { once } from "node:events";
import { expect, inject, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { journalUser } from "../journal/support.ts";
import { exportOf, SAMPLE, session, transferUser } from "../journal/transfer-support.ts";
import { startCli } from "../support/cli.ts";
import { repository } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

test("a workspace has up to 5,000 presets, which are listed 200 at a time", async () => {
  const dev = await journalUser();
  const presets = Array.from({ length: 5_001 }, (_, at) => ({ ...SAMPLE.saved_search_presets[0], name: `p${at}` }));
  expect(await dev.call("import_sessions", { payload: exportOf({ saved_search_presets: presets }) })).toMatchObject({
    imported: { presets: 5_000 },
    errors: ["saved_search_presets[5000]: a workspace can have 5000 presets"],
  });
  expect(await dev.fail("save_search_preset", { name: "new", query: "a" })).toMatchObject({
    code: "limit_reached",
    message: expect.stringContaining("5000 presets"),
  });
  await dev.call("save_search_preset", { name: "p7", query: "replaced" });

  const first = await dev.call("list_search_presets", {});
  expect([first.count, first.presets.length, first.next_offset, first.presets[0].name]).toEqual([
    5_000,
    200,
    200,
    "p7",
  ]);
  const last = await dev.call("list_search_presets", { offset: 4_900 });
  expect([last.presets.length, last.next_offset]).toEqual([100, undefined]);

  await dev.call("remove_search_preset", { name: "p7" });
  await dev.call("save_search_preset", { name: "new", query: "a" });
});

test("one call imports up to 20,000 rows", async () => {
  const payload = exportOf({ sessions: Array(20_001).fill({}) });
  expect(await (await journalUser()).fail("import_sessions", { payload })).toMatchObject({
    code: "too_large",
    message: expect.stringContaining("20000 rows"),
  });
});

test("a row of more than 4,000,000 characters is listed, in an export or a backup, and the next is imported", async () => {
  const [dev, other] = [await transferUser(), await transferUser()];
  const huge = session("huge", { description: "x".repeat(4_000_001) });
  const listed = { code: 1, imported: { sessions: 1 }, stderr: expect.stringContaining("4,000,000 characters") };
  expect(await dev.importFile(JSON.stringify(exportOf({ sessions: [huge, session("next")] })))).toMatchObject(listed);

  const [header, ...rows] = (await dev.backup()).trim().split("\n");
  const end = JSON.parse(rows.pop());
  const lines = [header, JSON.stringify(huge), ...rows, JSON.stringify({ ...end, rows: end.rows + 1 })];
  expect(await other.importFile(lines.join("\n"))).toMatchObject(listed);
});

test("a user's 501st relay is told why, and gets in when another leaves", async () => {
  const dev = await newUser();
  const sockets = [];
  onTestFinished(() => {
    for (const socket of sockets) socket.terminate();
  });
  while (sockets.length < 500) {
    const socket = new WebSocket(`${inject("gateway").url.replace("http", "ws")}/relay`, { headers: dev.headers });
    sockets.push(socket);
    await once(socket, "open");
  }
  const ping = setInterval(() => sockets.forEach((socket) => void socket.send("ping")), 5_000);
  onTestFinished(() => clearInterval(ping));

  const env = { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: dev.key };
  const relay = startCli(["relay", "--root", repository()], { env });
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await relay.said("can connect 500 relays");
  sockets.pop().close();
  await relay.said("ready");
});
