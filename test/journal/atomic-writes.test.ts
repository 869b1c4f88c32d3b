import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { repository, scratch, trace } from "../support/projects.ts";
import { journalUser, teammates } from "./support.ts";
import { exportOf, fix, session } from "./transfer-support.ts";

const UNAVAILABLE = { code: "unavailable" };
/** An unfinished write is retried every 5 s. */
const SLOWLY = { interval: 500 };

// A step fails in a workspace for as long as that has a search preset of the step's name, so no restart is needed.
const FAULTS = [
  `create function fail_if_asked(step text) returns boolean language plpgsql as $$ begin
     if exists (select from public.journal_presets where name = step) then raise disk_full; end if;
     return true; end $$`,
  `create function fail() returns trigger language plpgsql as $$ begin
     perform public.fail_if_asked(tg_argv[0]); return coalesce(new, old); end $$`,
  "create trigger fail before insert on journal_fixes for each row execute function fail('storing a fix')",
  "create trigger fail before insert on memory_events for each row execute function fail('storing an event')",
  "create trigger fail before delete on journal_sessions for each row execute function fail('deleting a session')",
  "create policy fail on journal_fixes as restrictive for select using (id <> 'f' or fail_if_asked('reading fix f'))",
];

/** Makes a step fail in this user's workspace, and returns what ends the fault. */
async function breakStep(dev, name: string) {
  await dev.call("save_search_preset", { name, query: "fault" });
  return () => dev.call("remove_search_preset", { name });
}

async function withdraw({ url }, dev, how: "retract" | "forget") {
  const { signature, project } = await dev.lookup(trace());
  const env = { DEJABUG_API_BASE: url, DEJABUG_API_KEY: dev.key };
  const { code, stderr } = await runCli(["memory", how, signature, "--project", project], { cwd: repository(), env });
  expect(code, stderr).toBe(0);
}

test("a double send of a session or a fix is stored once, and both calls get its id", async () => {
  const dev = await journalUser();
  await dev.start({ title: "Makes the project" });
  // In one batch, since a second request that arrives after the first has ended rightly starts another session.
  const params = { name: "start_debug_session", arguments: { title: "A bug", stack_trace: trace() } };
  const response = await fetch(`${inject("gateway").url}/mcp/all`, {
    method: "POST",
    headers: { ...dev.headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
    body: JSON.stringify([1, 2].map((id) => ({ jsonrpc: "2.0", id, method: "tools/call", params }))),
  });
  const ids = (await response.text()).match(/(?<="session_id":")[\w-]+/g);
  const [session_id] = ids;
  expect(ids).toEqual([session_id, session_id]);

  const sent = { session_id, description: "Guard it", worked: true };
  const answers = await Promise.all([dev.call("add_fix", sent), dev.call("add_fix", sent)]);
  answers.push(await dev.call("add_fix", sent));
  const { fixes } = await dev.get(session_id);
  expect(fixes).toHaveLength(1);
  expect(answers.map(({ fix_id }) => fix_id)).toEqual(Array(3).fill(fixes[0].id));
  expect((await dev.call("debug_session", { sessionId: session_id })).history).toMatchObject([
    { result: "opened" },
    { result: "worked" },
  ]);
});

test("a changed verdict, a teammate's same fix and a second session are no repeats", async () => {
  const [ana, ben] = await teammates();
  const session_id = await ana.start({ stack_trace: trace() });
  const sent = { session_id, description: "Guard it" };
  for (const worked of [undefined, false, true, false]) await ana.call("add_fix", { ...sent, worked });
  expect(await ana.lookup(trace())).toMatchObject({ failed_fixes: [{ text: "Guard it" }] });
  await ben.call("add_fix", { ...sent, worked: false });
  expect((await ana.get(session_id)).fixes).toHaveLength(5);
  expect(await ana.start({ stack_trace: trace() })).not.toBe(session_id);
});

test("the same fix counts again after a teammate's verdict, a retraction or an abandoning", async () => {
  const [ana, ben] = await teammates();
  const session_id = await ana.start({ stack_trace: trace() });
  const sent = { session_id, description: "Guard it", worked: true };
  await ana.call("add_fix", sent);
  await ben.call("add_fix", { ...sent, worked: false });
  await ana.call("add_fix", sent);
  expect((await ana.get(session_id)).fixes).toHaveLength(3);

  await withdraw(inject("gateway"), ana, "retract");
  await ana.call("add_fix", sent);
  expect(await ana.lookup(trace())).toMatchObject({ fix: { text: "Guard it" } });

  await ana.call("close_session", { session_id, status: "abandoned" });
  await ana.call("add_fix", sent);
  expect(await ana.get(session_id)).toMatchObject({ status: "resolved" });
});

test("of fixes that race a deletion none is left, and the session can be imported again at once", async () => {
  const dev = await journalUser();
  const payload = exportOf({ sessions: [session("raced", { stack_trace: trace(), error_message: null })] });
  for (let round = 0; round < 3; round++) {
    await dev.call("import_sessions", { payload });
    await dev.call("add_fix", { session_id: "raced", description: `Round ${round}`, worked: true });
    expect(await dev.lookup(trace())).toMatchObject({ fix: { text: `Round ${round}` } });

    const add = (n: number) => dev.send("add_fix", { session_id: "raced", description: `Fix ${n}`, worked: true });
    const [, , , ...later] = await Promise.all([add(0), add(1), dev.remove("raced"), ...[2, 3, 4, 5].map(add)]);
    for (const { isError, structuredContent } of later)
      expect(isError ? structuredContent.error.code : "SESSION_NOT_FOUND").toBe("SESSION_NOT_FOUND");
    expect(await dev.lookup(trace())).toMatchObject({ state: "unseen" });
    expect(await dev.call("get_stats", {})).toMatchObject({ total: 0 });
  }
});

test("an imported fix for a session of another project goes to that project's memory", async () => {
  const dev = await journalUser();
  const sessions = [session("a", { stack_trace: trace(), error_message: null })];
  await dev.call("import_sessions", { payload: exportOf({ sessions }), project: "first" });
  const fixes = [fix("f", "a", { description: "Later", code_snippet: null, worked: 1 })];
  await dev.call("import_sessions", { payload: exportOf({ sessions, fixes }), project: "second" });
  expect(await dev.lookup(trace(), { project: "first" })).toMatchObject({ fix: { text: "Later" } });
  expect(await dev.lookup(trace(), { project: "second" })).toMatchObject({ state: "unseen" });
});

describe("when Postgres fails", () => {
  let gateway: Awaited<ReturnType<typeof launchGateway>>;
  beforeAll(async () => {
    gateway = await launchGateway();
    await gateway.sql(...FAULTS);
  });
  afterAll(() => gateway.remove());

  test("a fix whose object dies after Postgres has the row still reaches memory, and a retry adds nothing", async () => {
    const dev = await journalUser({ gateway });
    const session_id = await dev.start({ stack_trace: trace() });
    const sent = { session_id, description: "Guard it", worked: true };
    const allowFixes = await breakStep(dev, "storing a fix");
    expect(await dev.fail("add_fix", sent)).toMatchObject(UNAVAILABLE);
    expect(await dev.lookup(trace())).toMatchObject({ state: "seen" });
    expect(await dev.get(session_id)).toMatchObject({ status: "open", fixes: [] });

    // The row is stored and its event is held back. The object then goes back to before both, as a crash would leave it.
    const [objects, copy] = [join(gateway.dataDir, "objects"), scratch()];
    await gateway.killEverything();
    cpSync(objects, copy, { recursive: true });
    await gateway.restart();
    const allowEvents = await breakStep(dev, "storing an event");
    await allowFixes();
    await expect.poll(() => dev.call("get_stats", {}), SLOWLY).toMatchObject({ resolved: 1 });
    await gateway.killEverything();
    rmSync(objects, { recursive: true });
    cpSync(copy, objects, { recursive: true });
    await gateway.restart();
    await allowEvents();

    await expect
      .poll(() => dev.lookup(trace()), SLOWLY)
      .toMatchObject({ state: "confirmed", fix: { text: "Guard it" } });
    const { fix_id } = await dev.call("add_fix", sent);
    expect((await dev.get(session_id)).fixes).toMatchObject([{ id: fix_id }]);
    expect((await dev.call("debug_session", { sessionId: session_id })).history).toHaveLength(2);
  });

  test("a fix that is waiting does not bring back an error that is forgotten meanwhile", async () => {
    const dev = await journalUser({ gateway });
    const session_id = await dev.start({ stack_trace: trace() });
    const allowFixes = await breakStep(dev, "storing a fix");
    expect(await dev.fail("add_fix", { session_id, description: "Late", worked: true })).toMatchObject(UNAVAILABLE);
    await withdraw(gateway, dev, "forget");

    await allowFixes();
    await dev.start();
    expect((await dev.get(session_id)).fixes).toHaveLength(1);
    expect(await dev.lookup(trace())).toMatchObject({ state: "unseen" });
  });

  test("an import that fails between the two stores finishes by itself, and a session sent meanwhile starts once", async () => {
    const dev = await journalUser({ gateway });
    const allowReading = await breakStep(dev, "reading fix f");
    const payload = exportOf({
      sessions: [session("a", { stack_trace: trace(), error_message: null })],
      fixes: [fix("f", "a", { description: "Imported", code_snippet: null, worked: 1 })],
    });
    expect(await dev.fail("import_sessions", { payload })).toMatchObject(UNAVAILABLE);
    expect(await dev.call("get_stats", {})).toMatchObject({ total: 1 });
    expect(await dev.lookup(trace())).toMatchObject({ state: "unseen" });
    const starting = { title: "Waits behind the import", stack_trace: trace("waiting") };
    for (const _ of [1, 2]) expect(await dev.fail("start_debug_session", starting)).toMatchObject(UNAVAILABLE);

    await allowReading();
    await expect.poll(() => dev.lookup(trace("waiting")), SLOWLY).toMatchObject({ state: "seen" });
    expect(await dev.lookup(trace())).toMatchObject({ fix: { text: "Imported" } });
    await dev.call("start_debug_session", starting);
    expect(await dev.call("get_stats", {})).toMatchObject({ total: 2 });
  });

  test("a deletion that fails between the two stores finishes by itself, before a fix that was sent after it", async () => {
    const dev = await journalUser({ gateway });
    const session_id = await dev.solve(trace(), "Goes away");
    const allowDeleting = await breakStep(dev, "deleting a session");
    expect(await dev.fail("delete_session", { session_id, confirm: true })).toMatchObject(UNAVAILABLE);
    expect(await dev.lookup(trace())).toMatchObject({ state: "unseen" });
    expect(await dev.fail("add_fix", { session_id, description: "Late", worked: true })).toMatchObject(UNAVAILABLE);

    await allowDeleting();
    await expect.poll(() => dev.call("get_stats", {}), SLOWLY).toMatchObject({ total: 0 });
    // Writes run in order, so once this one is answered the late fix has had its turn.
    await dev.start();
    expect(await dev.lookup(trace())).toMatchObject({ state: "unseen" });
  });
});
