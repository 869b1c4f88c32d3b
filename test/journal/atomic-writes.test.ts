import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { scratch, trace } from "../support/projects.ts";
import { journalUser, teammates } from "./support.ts";
import { exportOf, fix, session } from "./transfer-support.ts";

const CREATE_FAIL = "create function fail() returns trigger language plpgsql as $$ begin raise disk_full; end $$";
const failOn = (action: string, table: string) =>
  `create trigger fail before ${action} on ${table} for each row execute function fail()`;
const UNAVAILABLE = { code: "unavailable" };

async function ownGateway() {
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  return { gateway, dev: await journalUser({ gateway }) };
}

test("a double send of a session or a fix is stored once, and both calls get its id", async () => {
  const dev = await journalUser();
  await dev.start({ title: "Makes the project" });
  const [session_id, twin] = await Promise.all([1, 2].map(() => dev.start({ stack_trace: trace() })));
  expect(twin).toBe(session_id);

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

test("a fix whose object dies after Postgres has the row still reaches memory, and a retry adds nothing", async () => {
  const { gateway, dev } = await ownGateway();
  const session_id = await dev.start({ stack_trace: trace() });
  const sent = { session_id, description: "Guard it", worked: true };
  await gateway.sql(CREATE_FAIL, failOn("insert", "journal_fixes"));
  expect(await dev.fail("add_fix", sent)).toMatchObject(UNAVAILABLE);
  expect(await dev.lookup(trace())).toMatchObject({ state: "seen" });
  expect(await dev.get(session_id)).toMatchObject({ status: "open", fixes: [] });

  // The row is stored and its event is held back. The object then goes back to before both, as a crash would leave it.
  const [objects, copy] = [join(gateway.dataDir, "objects"), scratch()];
  await gateway.killEverything();
  cpSync(objects, copy, { recursive: true });
  await gateway.restart();
  await gateway.sql("drop trigger fail on journal_fixes", failOn("insert", "memory_events"));
  await expect.poll(() => dev.call("get_stats", {})).toMatchObject({ resolved: 1 });
  await gateway.killEverything();
  rmSync(objects, { recursive: true });
  cpSync(copy, objects, { recursive: true });
  await gateway.restart();
  await gateway.sql("drop function fail cascade");

  await expect.poll(() => dev.lookup(trace())).toMatchObject({ state: "confirmed", fix: { text: "Guard it" } });
  const { fix_id } = await dev.call("add_fix", sent);
  expect((await dev.get(session_id)).fixes).toMatchObject([{ id: fix_id }]);
  expect((await dev.call("debug_session", { sessionId: session_id })).history).toHaveLength(2);
});

test("an import, a deletion and a new session that fail between the two stores finish by themselves", async () => {
  const { gateway, dev } = await ownGateway();
  const doomed = await dev.solve(trace("doomed"), "Goes away", { project: "deleting" });
  await gateway.sql(
    CREATE_FAIL,
    failOn("delete", "journal_sessions"),
    // An import can then store its fixes, and cannot read them back for memory.
    "revoke select on journal_fixes from dejabug_tenant",
    "grant select (workspace_id, id) on journal_fixes to dejabug_tenant",
  );
  const importing = { project: "importing" };
  const payload = exportOf({
    sessions: [session("a", { stack_trace: trace(), error_message: null })],
    fixes: [fix("f", "a", { description: "Imported", code_snippet: null, worked: 1 })],
  });
  expect(await dev.fail("import_sessions", { payload, ...importing })).toMatchObject(UNAVAILABLE);
  expect(await dev.call("get_stats", importing)).toMatchObject({ total: 1 });
  expect(await dev.lookup(trace(), importing)).toMatchObject({ state: "unseen" });
  const starting = { title: "Waits behind the import", stack_trace: trace("waiting"), ...importing };
  for (const _ of [1, 2]) expect(await dev.fail("start_debug_session", starting)).toMatchObject(UNAVAILABLE);
  expect(await dev.fail("delete_session", { session_id: doomed, confirm: true })).toMatchObject(UNAVAILABLE);

  await gateway.sql("drop function fail cascade", "grant select on journal_fixes to dejabug_tenant");
  await expect.poll(() => dev.lookup(trace(), importing)).toMatchObject({ fix: { text: "Imported" } });
  await expect.poll(() => dev.lookup(trace("waiting"), importing)).toMatchObject({ state: "seen" });
  await expect.poll(() => dev.call("get_stats", { project: "deleting" })).toMatchObject({ total: 0 });
  expect(await dev.lookup(trace("doomed"), { project: "deleting" })).toMatchObject({ state: "unseen" });
  await dev.call("start_debug_session", starting);
  expect(await dev.call("get_stats", importing)).toMatchObject({ total: 2 });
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
