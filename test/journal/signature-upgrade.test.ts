import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { expect, test } from "vitest";
import { toSessionId } from "../../src/core/ids.ts";
import { rowsOf } from "../dashboard/lists-support.ts";
import { REPOSITORY } from "../support/cli.ts";
import { scratch, trace } from "../support/projects.ts";
import { person } from "../support/visitor.ts";
import { dataFolderOf, readJson, startOn } from "./support/released.ts";
import { admin, caughtUp } from "./support/storage.ts";
import { transferUser } from "./transfer-support.ts";

const FIXTURE = join(REPOSITORY, "test/fixtures/released/0.2.0");
const OLD = readJson(FIXTURE, "errors.json");
const BACKUP = readFileSync(join(FIXTURE, "backup.jsonl"), "utf8");
const shop = { project: "shop" };

const AS_BEFORE = "reported corrected rejected retracted forgotten unfixed session byId personal".split(" ");

/** What memory must say of the fixture's errors, however they reached this release. */
async function expectUpgraded(dev) {
  const look = (name: string) => dev.lookup(OLD[name].errorText, shop);
  for (const name of AS_BEFORE) {
    const { state, seen_count, first_seen, fix } = await look(name);
    expect({ state, seen_count, first_seen, fix }, name).toEqual(OLD[name].answer);
  }
  expect(await look("returned")).toMatchObject({ ...OLD.returned.answer, state: "unproven" });
  expect(await look("twoFixes")).toMatchObject({
    ...OLD.twoFixes.answer,
    other_fixes: [{ diff: expect.stringContaining("items[0].price"), author: "first@example.com" }],
  });
  expect((await look("wrongCause")).ruled_out_causes).toMatchObject([{ real_cause: "The test starts two servers" }]);

  // These two shared a signature, and each now has its own count and its own fix.
  const parted = await Promise.all([look("mergedTax"), look("mergedStock")]);
  expect(parted.map(({ seen_count, fix, other_fixes }) => [seen_count, fix.text, other_fixes])).toEqual([
    [1, "Give the rate as a fraction", undefined],
    [1, "Import reserve from the stock module", undefined],
  ]);
  for (const name of ["apartPlain", "apartColoured"]) {
    expect(await look(name)).toMatchObject({
      seen_count: 2,
      fix: { text: "Leave the packaging out of the weight" },
      other_fixes: [{ text: "Weigh in kilograms" }],
    });
  }
  const weak = await look("weak");
  expect(weak).toMatchObject({ state: "unseen", weak: true });
  expect(weak.fix).toBeUndefined();
}

test("a data folder with signatures of version 1 opens whole, at the first lookup and after a rebuild", async () => {
  const dataDir = await dataFolderOf(FIXTURE, 12);
  const gateway = await startOn(dataDir);
  const dev = await transferUser({ gateway, email: "second@example.com", team: "acme" });
  await expectUpgraded(dev);
  expect(await dev.lookup(OLD.waiting.errorText, shop)).toMatchObject(OLD.waiting.answer);

  const reader = await person({ gateway, team: "acme" });
  // Of 18 texts one was forgotten, and two are now one error.
  await expect.poll(async () => rowsOf(await reader.open("/w/acme/errors")).length).toBe(16);
  for (const [name, { path, log, answer }] of Object.entries(OLD).filter(([, { path }]) => path)) {
    const page = await reader.open(path);
    expect([page.status, page.text.includes(answer.fix?.text ?? "No fix")], name).toEqual([200, true]);
    if (log) expect((await reader.open(`/w/acme/logs/${log}`)).status, name).toBe(200);
  }
  expect((await reader.open(OLD.weak.path)).text).toContain("would not tell two bugs apart");

  const { signature } = await dev.lookup(OLD.byId.errorText, shop);
  expect(await dev.get(OLD.byId.session)).toMatchObject({ signature });
  expect(await dev.call("debug_session", { sessionId: toSessionId(OLD.byId.signature), ...shop })).toMatchObject({
    problem: "Vouchers crash checkout",
    state: "confirmed",
  });
  const owner = await transferUser({ gateway, email: "first@example.com", team: "acme" });
  const backup = await owner.backup();
  expect(backup).not.toContain("jo.bloggs");
  expect(backup).not.toContain('"signature":"v1:');
  const eventsIn = (text: string) => text.match(/"kind":"event"/g).length;
  expect(eventsIn(backup)).toBe(eventsIn(BACKUP) + 2);

  await gateway.stop();
  rmSync(join(dataDir, "objects"), { recursive: true });
  await startOn(dataDir, new URL(gateway.url).port);
  expect(await admin(gateway, "rebuild")).toMatchObject({ code: 0, refused: [] });
  await expectUpgraded(dev);

  const retracted = await reader.open(OLD.retracted.path);
  expect(retracted.text).toMatch(/Retracted by first@example.com.*Round the weight/s);
  await retracted.press("Restore");
  expect((await dev.lookup(OLD.retracted.errorText, shop)).fix).toMatchObject({
    text: "Round the weight",
    author: "first@example.com",
    date: "2027-01-01T08:39:15Z",
  });

  // What was issued before the upgrade still names its error.
  const stateOf = async (name: string) => (await dev.lookup(OLD[name].errorText, shop)).state;
  await dev.report({ debug_log_id: OLD.unfixed.log }, "worked_modified", { finalFix: "Default to euros" });
  await dev.remove(OLD.session.session);
  expect(await dev.cli("memory", "retract", OLD.reported.signature, "--project", "shop")).toMatchObject({ code: 0 });
  expect(await dev.cli("memory", "forget", OLD.corrected.signature, "--project", "shop")).toMatchObject({ code: 0 });
  expect(await Promise.all(["unfixed", "session", "reported", "corrected"].map(stateOf))).toEqual([
    "confirmed",
    "unseen",
    "seen",
    "unseen",
  ]);
  expect((await reader.open(OLD.corrected.path)).status).toBe(404);
  expect(await owner.backup()).not.toMatch(/Trim the SKU|Apply the discount/);
});

test("the list of errors starts the upgrade by itself, and its counts stay right", async () => {
  const gateway = await startOn(await dataFolderOf(FIXTURE, 12));
  const reader = await person({ gateway, team: "acme" });
  await expect.poll(async () => rowsOf(await reader.open("/w/acme/errors")).length).toBe(16);
  expect((await reader.open("/w/acme/errors")).html).not.toContain("v1%3A");

  await caughtUp(gateway);
  await gateway.stop();
  const db = await PGlite.create(join(gateway.dataDir, "postgres"), { extensions: { pg_trgm } });
  const { rows } = await db.query(`select (select sum(errors)::int from daily_counts) as errors,
    (select count(*)::int from debug_logs where signature like 'v1:%') as old_logs`);
  await db.close();
  expect(rows).toEqual([{ errors: 16, old_logs: 0 }]);
});

test("while Postgres refuses the upgrade, new errors are recorded and old ones are safe, and it then ends by itself", async () => {
  const dataDir = await dataFolderOf(FIXTURE, 13);
  const asOwner = async (statement: string) => {
    const db = await PGlite.create(join(dataDir, "postgres"), { extensions: { pg_trgm } });
    await db.exec(statement);
    await db.close();
  };
  await asOwner("revoke execute on function resign_events from dejabug_tenant");
  const gateway = await startOn(dataDir);
  const dev = await transferUser({ gateway, email: "second@example.com", team: "acme" });
  await dev.teach(trace("meanwhile"), "A fix from during the upgrade", shop);
  expect(await dev.lookup(OLD.reported.errorText, shop)).toMatchObject({
    state: "unseen",
    similar: expect.arrayContaining([
      expect.objectContaining({ fix: expect.objectContaining(OLD.reported.answer.fix) }),
    ]),
  });
  const forgetting = await dev.cli("memory", "forget", OLD.reported.signature, "--project", "shop");
  expect(forgetting.stderr).toContain("being upgraded");

  await gateway.stop();
  await asOwner("grant execute on function resign_events to dejabug_tenant");
  await startOn(dataDir, new URL(gateway.url).port);
  await expectUpgraded(dev);
  expect(await dev.lookup(trace("meanwhile"), shop)).toMatchObject({ state: "confirmed", seen_count: 1 });
});

test("a backup with signatures of version 1 is restored whole, once, and is then a backup of today's", async () => {
  const [gateway, team] = [await startOn(scratch()), "acme"];
  const dev = await transferUser({ gateway, team });
  expect(await dev.importFile(BACKUP)).toMatchObject({ code: 0 });
  await dev.importFile(BACKUP);
  await expectUpgraded(dev);
  const { signature, url } = await dev.lookup(OLD.byId.errorText, shop);
  expect(await dev.get(OLD.byId.session)).toMatchObject({ signature });
  const reader = await person({ gateway, team });
  const oldAddress = new URL(url).pathname.replace(
    encodeURIComponent(signature),
    encodeURIComponent(OLD.byId.signature),
  );
  expect((await reader.open(oldAddress)).text).toContain("Check that the voucher exists");

  const next = await transferUser();
  expect(await next.importFile(await dev.backup())).toMatchObject({ code: 0 });
  await expectUpgraded(next);
  await next.remove(OLD.session.session);
  expect(await next.lookup(OLD.session.errorText, shop)).toMatchObject({ state: "unseen" });
});
