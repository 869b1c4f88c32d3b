import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { repository, scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { asOperator } from "../support/visitor.ts";
import { admin, caughtUp, forget, needsSqlite, newMarker, plant, projectCli, tablesWith } from "./support/storage.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway();
});
afterAll(() => gateway.remove());
beforeEach(needsSqlite);

const user = (options = {}) => newUser({ gateway, path: "/mcp/all", ...options });
const rebuild = (workspace: string) => admin(gateway, "rebuild", "--workspace", workspace);
const project = "shop";

/** Stops the gateway, hands its objects' folder to `change`, and starts it again. */
async function whileStopped(change: (objects: string) => void) {
  await caughtUp(gateway);
  await gateway.killEverything();
  change(join(gateway.dataDir, "objects"));
  await gateway.restart();
}
const loseObjects = () => whileStopped((objects) => rmSync(objects, { recursive: true }));

/** Copies the user's sighting, so that its error has been seen that many times more. */
function repeatSighting({ email }, times: number) {
  return gateway.sql(
    `insert into memory_events (workspace_id, project_id, seq, event)
     select workspace_id, project_id, n, jsonb_set(event, '{logId}', to_jsonb('log_' || n))
     from memory_events, generate_series(1, ${times}) n
     where event #>> '{by,email}' = '${email}' and event ->> 'type' = 'sighted'`,
  );
}

test("with the objects' storage lost, a rebuild gives identical lookups, and what was deleted stays so", async () => {
  const [team, marker] = [unique("team"), newMarker()];
  const [owner, leaver, revoked] = [await user({ team }), await user({ team }), await user({ team })];
  const planted = await plant(leaver, "shared", { project });
  await owner.teach(trace(), "the fix", { project });
  await owner.debug(trace(), { project, expected: "again" });
  const open = await owner.debug(trace("open"), { project });
  await owner.report(open, "failed", { finalFix: "a wrong fix" });
  const session = await owner.call("start_debug_session", { title: marker, error_message: trace(marker), project });
  await owner.call("delete_session", { session_id: session.session_id, confirm: true });
  await plant(owner, marker, { project: marker });
  await projectCli(gateway, owner, ["delete", marker, "--yes"]);
  await projectCli(gateway, owner, ["link", project], repository({ remote: "https://example.com/me/fork.git" }));
  await admin(gateway, "limit", team, "--daily", "200", "--monthly", "3000:soft");
  await admin(gateway, "revoke-key", revoked.key);
  await admin(gateway, "delete-user", leaver.email, "--yes");

  const errors = [planted.error, planted.error_message, ...["amount", "open", "near", marker].map(trace)];
  const survey = async () => ({
    lookups: await Promise.all(errors.map((error) => owner.lookup(error, { project: "me/fork" }))),
    projects: (await projectCli(gateway, owner, ["list", "--json"])).stdout,
    limits: (await admin(gateway, "limit", team)).limits.map(({ limit }) => limit),
  });
  const before = await survey();
  expect(before.lookups.map(({ state }) => state).join()).toBe("confirmed,confirmed,unproven,seen,unseen,unseen");
  expect(before.limits).toEqual(["200", "3000:soft"]);
  expect(await rebuild(team)).toMatchObject({ code: 0, refused: [] });
  expect(await survey()).toEqual(before);

  await loseObjects();
  expect(await owner.lookup(trace(), { project })).toMatchObject({ state: "unseen" });
  expect(await admin(gateway, "rebuild")).toMatchObject({ code: 0, refused: [] });
  expect(await survey()).toEqual(before);
  for (const { headers } of [leaver, revoked])
    expect((await fetch(`${gateway.url}/api/me`, { headers })).status).toBe(401);
  expect(await owner.report(open, "worked", { actualFix: "at last" })).toMatchObject({ state: "confirmed" });
  expect(await tablesWith(gateway, leaver.email)).toEqual([]);
  // The audit trail names the project that was deleted.
  expect(await tablesWith(gateway, marker)).toEqual(["audit_events"]);
});

test("what is written between the loss and the rebuild is kept, and keys work with Postgres down afterwards", async () => {
  const [dev, idle] = [await user(), await user()];
  await dev.teach(trace(), "the old fix", { project });
  await loseObjects();
  await dev.teach(trace("later"), "the new fix", { project });
  await dev.debug(trace(), { project });

  expect((await admin(gateway, "rebuild", "--workspace", dev.email, idle.email)).rebuilt).toEqual([
    { workspace: dev.email, project, events: 5 },
  ]);
  const startDatabase = await gateway.stopDatabase();
  try {
    expect(await dev.lookup(trace(), { project })).toMatchObject({ seen_count: 2, fix: { text: "the old fix" } });
    expect(await dev.lookup(trace("later"), { project })).toMatchObject({ fix: { text: "the new fix" } });
    expect(await idle.lookup(trace())).toMatchObject({ state: "unseen" });
  } finally {
    await startDatabase();
  }
  await caughtUp(gateway);
});

test("calls during a rebuild see the old state or the new, and every write counts", async () => {
  const dev = await user();
  await dev.debug(trace(), { project });
  await caughtUp(gateway);
  await repeatSighting(dev, 4_500);

  let [isRebuilt, writes] = [false, 0];
  const counts = new Set();
  const caller = (async () => {
    while (!isRebuilt) {
      await dev.debug(trace("busy"), { project, expected: `call ${writes++}` });
      counts.add((await dev.lookup(trace(), { project })).seen_count);
    }
  })();
  const { stderr } = await rebuild(dev.email);
  isRebuilt = true;
  await caller;
  counts.add((await dev.lookup(trace(), { project })).seen_count);

  expect(stderr).toMatch(/shop: 2000 of \d+ events/);
  expect([...counts]).toEqual([1, 4_501]);
  expect(await dev.lookup(trace("busy"), { project })).toMatchObject({ seen_count: writes });
});

test("a session deleted in the middle of a rebuild does not come back with it", async () => {
  const [dev, marker] = [await user(), newMarker()];
  const { session_id } = await dev.call("start_debug_session", { title: "A", error_message: trace(marker), project });
  await dev.debug(trace(), { project });
  await caughtUp(gateway);
  await gateway.sql(
    `update memory_events set seq = 3000 where event ->> 'sessionId' = '${session_id}'`,
    `insert into memory_events (workspace_id, project_id, seq, event)
     select workspace_id, project_id, n, event from memory_events, generate_series(3001, 5500) n
     where event #>> '{by,email}' = '${dev.email}' and event ->> 'type' = 'sighted'`,
  );
  const step = await asOperator("/rebuild/memory", { workspace: dev.email, project }, gateway);
  expect(step).toMatchObject({ done: false, events: 2_000 });

  await dev.call("delete_session", { session_id, confirm: true });
  expect((await rebuild(dev.email)).code).toBe(0);
  expect(await dev.lookup(trace(marker), { project })).toMatchObject({ state: "unseen" });
  expect(await dev.lookup(trace(), { project })).toMatchObject({ seen_count: 2_501 });
});

test("a rebuild is refused while an event is parked or waiting, and memory stays as it was", async () => {
  const dev = await user();
  await gateway.sql(
    `create function fail() returns trigger language plpgsql as $$ begin
       if new.headline like '%parked%' then raise check_violation; end if;
       if new.headline like '%waiting%' then raise disk_full; end if;
       return new; end $$`,
    "create trigger fail before insert on debug_logs for each row execute function fail()",
  );
  for (const name of ["parked", "waiting"]) await dev.teach(trace(name), "the fix", { project: name });
  expect(await rebuild(dev.email)).toMatchObject({
    code: 1,
    refused: [
      { project: "parked", reason: expect.stringContaining("outbox --retry") },
      { project: "waiting", reason: expect.stringContaining("Postgres is not taking") },
    ],
  });
  expect(await dev.lookup(trace("parked"), { project: "parked" })).toMatchObject({ state: "confirmed" });
  expect((await rebuild("no-such-team")).stderr).toContain("There is no team");

  await gateway.sql("drop function fail cascade");
  await admin(gateway, "outbox", "--retry");
  expect((await rebuild(dev.email)).rebuilt).toMatchObject([{ events: 2 }, { events: 2 }]);
  expect(await dev.lookup(trace("parked"), { project: "parked" })).toMatchObject({ state: "confirmed" });
});

test("an old copy of the objects catches up, and limits that only a gate had reach Postgres", async () => {
  const [dev, marker, copy] = [await user(), newMarker(), scratch()];
  await plant(dev, marker, { project: marker });
  await dev.teach(trace(), "the old fix", { project });
  await admin(gateway, "limit", dev.email, "--daily", "77");
  await whileStopped((objects) => cpSync(objects, copy, { recursive: true }));
  await dev.teach(trace("later"), "the new fix", { project });
  await projectCli(gateway, dev, ["delete", marker, "--yes"]);
  await gateway.sql("delete from workspace_limits");
  await whileStopped((objects) => {
    rmSync(objects, { recursive: true });
    cpSync(copy, objects, { recursive: true });
  });

  expect((await rebuild(dev.email)).rebuilt).toMatchObject([{ project, events: 4 }]);
  expect(await dev.lookup(trace("later"), { project })).toMatchObject({ fix: { text: "the new fix" } });
  expect(await tablesWith(gateway, marker)).toEqual(["audit_events"]);
  expect(await gateway.sql("select limits from workspace_limits")).toEqual([[{ limits: { daily: "77" } }]]);
});

test("what an old copy of the objects had yet to deliver does not undo a later deletion", async () => {
  const [dev, marker, copy] = [await user(), newMarker(), scratch()];
  await gateway.sql(
    "create function fail() returns trigger language plpgsql as $$ begin raise disk_full; end $$",
    "create trigger fail before insert on memory_events for each row execute function fail()",
  );
  const { error, error_message, answer, session_id } = await plant(dev, marker, { project });
  await gateway.killEverything();
  cpSync(join(gateway.dataDir, "objects"), copy, { recursive: true });
  await gateway.restart();
  await gateway.sql("drop function fail cascade");

  await dev.call("delete_session", { session_id, confirm: true });
  await forget(gateway, dev, answer);
  await whileStopped((objects) => {
    rmSync(objects, { recursive: true });
    cpSync(copy, objects, { recursive: true });
  });

  expect((await rebuild(dev.email)).code).toBe(0);
  for (const text of [error, error_message])
    expect(await dev.lookup(text, { project })).toMatchObject({ state: "unseen" });
  expect(await tablesWith(gateway, marker)).toEqual([]);
});

test("an event that is parked in the middle of a rebuild is in memory once both have been run again", async () => {
  const dev = await user();
  await dev.debug(trace(), { project });
  await caughtUp(gateway);
  await repeatSighting(dev, 1_900);
  await gateway.sql(
    `create function fail() returns trigger language plpgsql as $$ begin
       if new.headline like '%parked%' then raise check_violation; end if;
       return new; end $$`,
    "create trigger fail before insert on debug_logs for each row execute function fail()",
  );
  await dev.lookup(trace(), { project });
  const step = asOperator("/rebuild/memory", { workspace: dev.email, project }, gateway).catch(String);
  await sleep(50);
  await Promise.all(["parked", "later", "latest"].map((name) => dev.debug(trace(name), { project })));
  await step;

  await gateway.sql("drop function fail cascade");
  await admin(gateway, "outbox", "--retry");
  expect((await rebuild(dev.email)).code).toBe(0);
  expect(await dev.lookup(trace("parked"), { project })).toMatchObject({ state: "seen" });
});
