import { describe, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { failureOf, repository, SHOP, trace, write } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { fixture, NONE, RESAVED, rowsOf, SAMPLE, transferUser } from "./transfer-support.ts";

const NOTHING = { ...NONE, projects: 0, events: 0 };
const FIX = "return order.sum - (order.coupon?.amount ?? 0);";
const VERSION_1 = fixture("backup-v1.jsonl");
const linesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const textOf = (lines: unknown[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

test("restored into an empty gateway, a backup gives identical lookups, and memory goes on from there", async () => {
  const team = unique("team");
  const [ana, ben] = [await transferUser({ team }), await transferUser({ team })];
  const project = "api";
  await ana.debug(trace("seen"), { project });
  for (const [name, returns] of Object.entries({ confirmed: 0, unproven: 1, condemned: 2 })) {
    await ana.teach(trace(name), `Guard ${name}`, { project });
    for (let time = 0; time < returns; time++) await ana.debug(trace(name), { project, expected: `try ${time}` });
  }
  await ben.report(await ben.debug(trace("seen"), { project }), "failed", { finalFix: "Clear the cache" });
  await ben.teach(trace("retracted"), "Delete the test", { project });
  await runCli(["memory", "retract", "--project", project], {
    cwd: ben.folder,
    env: ben.env,
    stdin: trace("retracted"),
  });
  await ben.solve(trace("journaled"), "Default the coupon", { project });
  await ben.remove(await ben.solve(trace("deleted"), "Never mind", { project }));
  await ana.imported(SAMPLE, { project });

  const root = repository({ remote: "git@example.com:acme/shop.git" });
  const failure = failureOf(root);
  const run = () => runCli(["run", "--learn", "--", process.execPath, "main.mjs"], { cwd: root, env: ben.env });
  await run();
  write(root, { "src/cart.mjs": SHOP["src/cart.mjs"].replace(/return .*/, FIX) });
  await run();

  const names = ["unseen", "seen", "confirmed", "unproven", "condemned", "retracted", "journaled", "deleted"];
  const lookups = (user) =>
    Promise.all([
      ...names.map((name) => user.lookup(trace(name), { project })),
      user.lookup(failure, { project: "acme/shop" }),
    ]).then((answers) => answers.map(({ url: _ofThatGateway, ...answer }) => answer));
  const before = await lookups(ana);
  expect(before).toMatchObject([
    { state: "unseen" },
    { state: "seen", seen_count: 2, failed_fixes: [{ text: "Clear the cache", author: ben.email }] },
    { state: "confirmed" },
    { state: "unproven" },
    { state: "anti_pattern", seen_count: 3 },
    { state: "seen", earlier_fixes: [{ ended: "retracted" }] },
    { state: "confirmed" },
    { state: "unseen" },
    { fix: { evidence: "observed", diff: expect.stringContaining(FIX), author: ben.email } },
  ]);

  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const moved = await transferUser({ gateway, team, email: ana.email });
  const backup = await ana.backup();
  expect(await moved.importFile(backup)).toMatchObject({ code: 0, skipped: NOTHING, imported: { projects: 2 } });
  expect(await lookups(moved)).toEqual(before);
  expect(rowsOf(await moved.exported())).toEqual(rowsOf(await ana.exported()));

  expect(await moved.importFile(backup)).toMatchObject({ code: 0, imported: NOTHING });
  expect(await ana.importFile(await moved.backup())).toMatchObject({ code: 0, imported: NOTHING });
  expect([await lookups(moved), await lookups(ana)]).toEqual([before, before]);

  // Ana has another id here, and still counts as someone who has the fix.
  expect(await moved.debug(trace("confirmed"), { project })).toMatchObject({ state_now: "unproven" });
  const { logId } = linesOf(await moved.backup()).find(({ event }) => event?.headline?.includes("'seen'")).event;
  await moved.report({ debug_log_id: logId }, "worked", { actualFix: "Load the coupon first" });
  expect(await moved.lookup(trace("seen"), { project })).toMatchObject({ state: "confirmed" });
});

test("a workspace's own backup changes nothing in a project that is still there", async () => {
  const dev = await transferUser();
  await dev.teach(trace("forgotten"), FIX, { project: "shop" });
  const session = await dev.solve(trace("deleted"), FIX);
  const backup = await dev.backup();
  await dev.remove(session);
  await runCli(["memory", "forget"], { cwd: dev.folder, env: dev.env, stdin: trace("forgotten") });

  expect(await dev.importFile(backup)).toMatchObject({ code: 0, imported: NOTHING, note: expect.any(String) });
  for (const name of ["forgotten", "deleted"]) expect((await dev.lookup(trace(name))).state).toBe("unseen");
  expect(linesOf(await dev.backup()).map(({ kind }) => kind)).toEqual([undefined, "project", "end"]);
});

test("old events leave alone a fix that has been learnt since", async () => {
  const [old, dev] = [await transferUser(), await transferUser()];
  await old.teach(trace(), "An old fix", { project: "shop" });
  await runCli(["memory", "retract"], { cwd: old.folder, env: old.env, stdin: trace() });
  await dev.teach(trace(), FIX, { project: "shop" });
  expect(await dev.importFile(await old.backup())).toMatchObject({ imported: { projects: 0, events: 3 } });
  expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed", seen_count: 2, fix: { text: FIX } });
});

test("a link to a later project is restored", async () => {
  const [dev, copy] = [await transferUser(), await transferUser()];
  const inFork = { cwd: repository({ remote: "git@example.com:ana/fork.git" }), stdin: trace() };
  await runCli(["project", "unlink"], { ...inFork, env: dev.env });
  await dev.teach(trace(), FIX, { project: "upstream" });
  await runCli(["project", "link", "upstream"], { ...inFork, env: dev.env });
  await copy.importFile(await dev.backup());
  expect((await runCli(["memory", "show"], { ...inFork, env: copy.env })).stdout).toContain(FIX);
});

test("making a backup is for owners and admins, and importing one for any writer", async () => {
  const team = unique("team");
  const [owner, member, reader] = [
    await transferUser({ team }),
    await transferUser({ team }),
    await transferUser({ scopes: ["memory:read"] }),
  ];
  const refusal = { code: 1, stderr: expect.stringContaining("owner or admin") };
  expect(await member.cli("export")).toMatchObject({ ...refusal, stdout: "" });
  expect((await member.importFile(VERSION_1)).code).toBe(0);
  expect((await member.importFile(JSON.stringify(SAMPLE))).code).toBe(0);
  expect((await member.cli("export", "--format", "recorder")).code).toBe(0);
  expect((await owner.importFile(VERSION_1)).code).toBe(0);

  for (const file of [VERSION_1, JSON.stringify(SAMPLE)])
    expect(await reader.importFile(file)).toEqual({ code: 1, stderr: expect.stringContaining("memory:write") });
  expect(linesOf(await reader.backup())).toMatchObject([{ format: "dejabug" }, { kind: "end", rows: 0 }]);
});

test("a backup or a restore that leaves out its start is in the audit trail too, and once", async () => {
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const [whole, partial] = [await transferUser({ gateway }), await transferUser({ gateway })];
  await whole.importFile(VERSION_1);
  await whole.backup();

  await partial.imported(SAMPLE);
  const [header, ...rows] = linesOf(VERSION_1);
  const fix = { ...rows.find(({ kind }) => kind === "fix"), session_id: SAMPLE.sessions[0].id };
  expect((await partial.importFile(textOf([header, fix]))).imported.fixes).toBe(1);
  const place = { step: { part: "journal" }, rows: 0, projects: "" };
  const page = await fetch(`${gateway.url}/api/transfer/backup`, {
    method: "POST",
    headers: { ...partial.headers, "Content-Type": "application/json" },
    body: JSON.stringify({ cursor: Buffer.from(JSON.stringify(place)).toString("base64url") }),
  });
  expect((await page.json()).counts.sessions).toBe(SAMPLE.sessions.length);

  const [trail] = await gateway.sql("select actor, action from audit_events where action like 'backup%' order by seq");
  expect(trail).toEqual(
    [whole, partial].flatMap(({ email: actor }) => [
      { actor, action: "backup_restored" },
      { actor, action: "backup_exported" },
    ]),
  );
});

test("a backup goes to the caller's workspace, whichever it names", async () => {
  const [other, dev] = [await transferUser(), await transferUser()];
  await other.teach(trace("theirs"), FIX, { project: "shop" });
  const [header, project, ...theirs] = linesOf(await other.backup());
  const named = { workspaceId: header.workspace.id, projectId: project.id };
  const rows = linesOf(VERSION_1.replaceAll(/prj_\w+/g, project.id))
    .slice(1)
    .map((row) => ({ ...row, ...named, ...(row.event && { event: { ...row.event, ...named } }) }));
  expect((await dev.importFile(textOf([header, ...rows]))).code).toBe(0);
  expect(await dev.lookup(trace(), { project: "shop" })).toMatchObject({ state: "confirmed" });
  expect(linesOf(await other.backup()).slice(1)).toEqual([project, ...theirs]);
});

describe("the backup of version 1", () => {
  test.each(Object.entries({ "no change": (text) => text, ...RESAVED }))("saved with %s imports", async (_, resave) => {
    const dev = await transferUser();
    expect(await dev.importFile(resave(VERSION_1))).toMatchObject({
      code: 0,
      imported: { projects: 1, events: 6, sessions: 1, fixes: 1, commands: 1, presets: 1 },
    });
    expect(await dev.lookup(trace(), { project: "shop" })).toMatchObject({
      state: "confirmed",
      fix: { evidence: "observed", author: "ana@example.com", diff: expect.stringContaining(FIX) },
    });
    expect((await dev.lookup(trace("rate"), { project: "shop" })).fix.text).toBe("税率 defaults to 0");
    expect((await dev.lookup(trace("city"), { project: "shop" })).fix.text).toBe("Load the address first");
  });

  test("is told when it is cut short or has lost a line, and the whole file then completes it", async () => {
    const dev = await transferUser();
    const cut = await dev.importFile(VERSION_1.slice(0, VERSION_1.length / 2));
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining("no end marker") });
    const holed = await dev.importFile(VERSION_1.replace(/^\{"kind":"preset".*\n/m, ""));
    expect(holed).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("has 10 rows, and its end marker says 11"),
    });
    expect(cut.imported.events + holed.imported.events).toBe(6);
    expect(await dev.importFile(VERSION_1)).toMatchObject({ code: 0, imported: { ...NOTHING, presets: 1 } });
  });

  test("is refused when it says that it is newer", async () => {
    const answer = await (await transferUser()).importFile(VERSION_1.replace('"version":1', '"version":2'));
    expect(answer).toEqual({ code: 1, stderr: expect.stringContaining("of version 2") });
  });

  test("is checked and redacted line by line, by the gateway too", async () => {
    const dev = await transferUser();
    const [header, project, sighted] = linesOf(VERSION_1);
    const changed = (seq: number, fields) => ({
      ...sighted,
      event: { ...sighted.event, origin: { source: "elsewhere", seq }, ...fields },
    });
    const rows = [
      project,
      changed(1, { reproCommand: "psql postgres://app:hunter2secret@db/shop\0" }),
      changed(2, { type: "forgotten" }),
      changed(3, { at: 9e15 }),
      changed(4, { headline: "x".repeat(40_001) }),
      { ...changed(5, {}), project_id: `prj_${"0".repeat(20)}` },
      changed(6, { type: "reported", logId: `log_${"0".repeat(36)}`, report: { result: "unused" }, lesson: {} }),
      { kind: "user" },
    ];
    const body = JSON.stringify({ header, projects: [], rows });
    const sent = await fetch(`${dev.env.DEJABUG_API_BASE}/api/transfer/restore`, {
      method: "POST",
      headers: dev.headers,
      body,
    });
    const causes = [
      "event.at: it is not a time in the past",
      "event.headline: it has 40001 characters, and the limit is 40000",
      "no earlier line gives its project",
      "it is about a debug_error answer that is missing, or was left out",
      "kind: it is not one that a backup holds",
    ];
    const invalid = causes.map((cause) => ({ invalid: cause }));
    expect((await sent.json()).outcomes).toEqual(["imported", "imported", "skipped", ...invalid]);
    expect(await dev.backup()).toContain("psql postgres://app:[REDACTED]@db/shop");

    const { code, stderr } = await dev.importFile(`${textOf([header, ...rows])}{oops\n{"kind":"end","rows":9}\n`);
    expect(code).toBe(1);
    for (const [index, cause] of [...causes, "it is not valid JSON"].entries())
      expect(stderr).toContain(`line ${index + 5}: ${cause}`);
  });
});
