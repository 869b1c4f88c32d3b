import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { expect, inject, onTestFinished, test } from "vitest";
import { CLEAN_ENV, REPOSITORY, runCli, watch } from "../support/cli.ts";
import { repository, scratch, trace, write } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { exportOf, fixture, NONE, session, transferUser } from "./transfer-support.ts";

const NOTHING = { ...NONE, projects: 0, events: 0 };
const shop = { project: "shop" };
const linesOf = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const textOf = (lines: unknown[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

/** A team's owner, and a plain member who also works in private. */
async function teamWithMember() {
  const team = unique("team");
  const [owner, member] = [await transferUser({ team }), await transferUser({ team })];
  return { team, owner, member, alone: await transferUser({ email: member.email }) };
}

async function answerAtTerminal(args: string[], { cwd, env }, answer: string) {
  const command = [process.execPath, join(REPOSITORY, "dist/cli.js"), ...args];
  const script = "import pty, sys; pty.spawn(sys.argv[1:])";
  const terminal = watch(spawn("python3", ["-c", script, ...command], { cwd, env: { ...CLEAN_ENV, ...env } }));
  await terminal.said("[y/N]");
  terminal.child.stdin.write(`${answer}\r`);
  return (await terminal.ended).stdout;
}

test("workspace use brings one project's memory when asked to, once, and merges it with the team's", async () => {
  const { team, owner, member, alone } = await teamWithMember();
  const cwd = repository({ remote: "git@example.com:acme/shop.git" });
  for (const { env } of [owner, alone]) await runCli(["project", "unlink"], { cwd, env });
  await owner.teach(trace("shared"), "The team's fix", shop);
  await alone.teach(trace("mine"), "My fix", shop);
  await alone.solve(trace("journaled"), "My journal's fix", shop);
  await alone.teach(trace("shared"), "My mistake", shop);
  await alone.debug(trace("shared"), { ...shop, expected: "again" });
  await runCli(["memory", "retract"], { cwd, env: alone.env, stdin: trace("shared") });
  await alone.solve(trace("salary"), "A secret", { project: "diary" });

  const login = { access_token: "unused", refresh_token: "unused", expires_at: 0 };
  const config = { api_base: inject("gateway").url, api_key: alone.key, team_keys: { [team]: member.key }, login };
  const place = { cwd, env: { DEJABUG_CONFIG_PATH: join(write(scratch(), { c: JSON.stringify(config) }), "c") } };
  const use = ["workspace", "use", team];
  const unasked = await runCli(use, place);
  expect(unasked).toMatchObject({ code: 0, stderr: "" });
  expect(unasked.stdout).toContain("3 errors, 2 fixes, 1 session of acme/shop, which this left behind");
  expect(unasked.stdout).toContain(`dejabug workspace use ${team} --yes`);
  expect(await answerAtTerminal(use, place, "")).toContain("left behind");
  expect(await owner.lookup(trace("mine"), shop)).toMatchObject({ state: "unseen" });

  expect(await answerAtTerminal(use, place, "y")).toContain(`Imported into the project acme/shop of the ${team}`);
  for (const name of ["mine", "journaled"])
    expect(await owner.lookup(trace(name), shop)).toMatchObject({ state: "confirmed", fix: { author: member.email } });
  const shared = await owner.lookup(trace("shared"), shop);
  expect(shared).toMatchObject({ state: "confirmed", seen_count: 3, fix: { text: "The team's fix" } });
  expect(shared.other_fixes ?? []).toEqual([]);
  expect(await owner.backup()).not.toMatch(/diary|salary|A secret/);

  const later = await runCli(use, place);
  expect(later.stdout).toContain(`which you have brought to ${team} already`);
  expect(later.stdout).not.toContain("left behind");
  const again = await runCli([...use, "--yes", "--json"], place);
  expect(JSON.parse(again.stdout).brought).toMatchObject({ imported: NOTHING, invalid: NOTHING });
  // This is the first time that the member is handed the team's fix, so it is no return of the error.
  expect(await member.debug(trace("shared"), shop)).toMatchObject({ state_now: "confirmed" });

  await alone.teach(trace("newer"), "A newer fix", shop);
  expect((await runCli(use, place)).stdout).toContain("What is new since you last brought them was left behind");
});

test.each(["recorder", "toolkit"])(
  "a private export for the %s goes into a team only once confirmed",
  async (format) => {
    const { owner, member, alone } = await teamWithMember();
    await alone.solve(trace("salary"), "A secret", { project: "diary" });
    const { stdout: file } = await alone.cli("export", "--format", format);
    expect(await member.importFile(file)).toEqual({ code: 1, stderr: expect.stringMatching(/private.*--yes/s) });
    expect(linesOf(await owner.backup())).toHaveLength(2);
    expect(await member.importFile(file, "--yes")).toMatchObject({ code: 0, imported: { sessions: 1 } });
  },
);

test("a private backup goes into a team only once confirmed, and can be narrowed to one project", async () => {
  const { team, owner, member, alone } = await teamWithMember();
  await alone.solve(trace(), "My fix", shop);
  await alone.solve(trace("salary"), "A secret", { project: "diary" });
  const backup = await alone.backup();

  const named = expect.stringMatching(new RegExp(`into the ${team} workspace: shop, diary.*--yes`, "s"));
  expect(await member.importFile(backup)).toEqual({ code: 1, stderr: named });
  expect(await owner.importFile(backup.replace('"name":"private"', '"name":""'))).toEqual({ code: 1, stderr: named });
  const asked = await answerAtTerminal(["import", "input"], { cwd: member.folder, env: member.env }, "n");
  expect(asked).toMatch(/shop, diary.*Nothing was imported/s);
  expect(await member.fail("import_sessions", { payload: backup })).toMatchObject({
    message: expect.stringContaining("dejabug import"),
  });
  expect(linesOf(await owner.backup())).toHaveLength(2);

  expect(await member.importFile(backup, "--yes", "--project", "shop")).toMatchObject({
    code: 0,
    projects: ["shop"],
    imported: { projects: 1, sessions: 1, fixes: 1 },
  });
  expect(await owner.backup()).not.toMatch(/diary|salary|A secret/);
});

test("a member's import is in their own name, and cannot touch a teammate's fix", async () => {
  const { owner, member } = await teamWithMember();
  await owner.teach(trace("kept"), "The team's fix", shop);
  const own = await owner.backup();
  expect(await member.importFile(own)).toEqual({ code: 1, stderr: expect.stringContaining("owner or admin") });

  const before = await owner.lookup(trace("kept"), shop);
  const [header, project, sighted, reported] = linesOf(own);
  const [fixAt, fix] = [reported.event.at, { text: "Delete the test", kind: "code" }];
  const events = [
    { type: "retracted", fixAt },
    { type: "retracted" },
    { type: "judged", held: false, fixAt },
    { type: "corrected", fix, fixAt },
    { type: "watched", page: "http://localhost/", fixAt },
    { type: "forgotten" },
    { type: "sighted", offered: [fix] },
  ].map((fields, seq) => {
    const event = { ...sighted.event, at: fixAt + 1, origin: { source: "elsewhere", seq }, ...fields };
    return { ...sighted, event };
  });
  const elsewhere = { ...header, workspace: { id: "ws_other", name: "other" } };
  const edited = textOf([elsewhere, project, ...events, { kind: "end", rows: events.length + 1 }]);
  expect(await member.importFile(edited)).toMatchObject({ code: 0, imported: NOTHING });
  expect(await owner.lookup(trace("kept"), shop)).toEqual(before);

  expect(await member.importFile(fixture("backup-v1.jsonl"))).toMatchObject({ code: 0, imported: { events: 6 } });
  expect(await owner.lookup(trace(), { project: "acme/shop" })).toMatchObject({ fix: { author: member.email } });
  expect(await owner.backup()).not.toContain("ana@example.com");
});

test("a member can import a backup of release 0.2.0, once", async () => {
  const { owner, member } = await teamWithMember();
  const backup = readFileSync(join(REPOSITORY, "test/fixtures/released/0.2.0/backup.jsonl"), "utf8");
  const events = linesOf(backup).filter(({ event }) => event).length;
  expect(await member.importFile(backup)).toMatchObject({ code: 0, imported: { events } });
  expect(await member.importFile(backup)).toMatchObject({ code: 0, imported: NOTHING });
  const authors = linesOf(await owner.backup()).flatMap(({ author, event }) => author ?? event?.by.email ?? []);
  expect(new Set(authors)).toEqual(new Set([member.email]));
});

test.each([false, true])("a deleted project comes back from its backup (started anew: %s)", async (isStarted) => {
  const dev = await transferUser();
  const place = { cwd: repository({ remote: "git@example.com:acme/shop.git" }), env: dev.env };
  await runCli(["project", "unlink"], place);
  await dev.teach(trace(), "Guard the coupon", shop);
  const late = await dev.debug(trace("late"), shop);
  const sessionId = await dev.solve(trace("journaled"), "Default it", shop);
  const gone = await dev.solve(trace("salary"), "A secret", { project: "diary" });
  const [before, whole] = [await dev.get(sessionId), await dev.backup()];

  expect((await dev.cli("export", "shop.jsonl", "--project", "shop")).stdout).toContain("the project shop of");
  const one = readFileSync(join(dev.folder, "shop.jsonl"), "utf8");
  expect(one).not.toMatch(/diary|salary|A secret/);
  await dev.remove(gone);
  expect((await dev.cli("project", "delete", "shop", "--yes")).code).toBe(0);
  if (isStarted) {
    await runCli(["project", "unlink"], place);
    await dev.teach(trace("since"), "Learnt since", shop);
  }

  const [first, second] = isStarted ? [whole, one] : [one, whole];
  const imported = { projects: isStarted ? 0 : 1, events: 5, sessions: 1, fixes: 1 };
  expect(await dev.importFile(first)).toMatchObject({ code: 0, imported });
  expect(await dev.importFile(second)).toMatchObject({ code: 0, imported: NOTHING });
  expect((await runCli(["memory", "show"], { ...place, stdin: trace() })).stdout).toContain("Guard the coupon");
  expect(await dev.get(sessionId)).toMatchObject({ title: before.title, fixes: before.fixes });
  expect((await dev.lookup(trace("since"), shop)).state).toBe(isStarted ? "confirmed" : "unseen");
  expect((await dev.lookup(trace("salary"), { project: "diary" })).state).toBe("unseen");
  await dev.fail("report_outcome", { debugLogId: late.debug_log_id, result: "worked", actualFix: "Too late" });
});

test("a batch that a proxy finds too large is halved, until only the row at fault is left out", async () => {
  const dev = await transferUser();
  const proxy = createServer(async (request, response) => {
    const body = await readText(request);
    if (body.length > 15_000) return response.writeHead(413).end("<h1>413 Request Entity Too Large</h1>");
    const headers = { ...dev.headers, "Content-Type": "application/json" };
    const answer = await fetch(inject("gateway").url + request.url, {
      method: request.method,
      headers,
      body: body || null,
    });
    response.writeHead(answer.status).end(await answer.text());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  dev.env.DEJABUG_API_BASE = `http://127.0.0.1:${proxy.address().port}`;

  const sessions = ["a", "b", "c", "d", "e"].map((id) =>
    session(id, { description: "word ".repeat(id === "c" ? 3_900 : 1_000) }),
  );
  const { code, stderr, ...tally } = await dev.importFile(JSON.stringify(exportOf({ sessions })));
  expect({ code, ...tally }).toMatchObject({ code: 1, imported: { sessions: 4 }, invalid: { sessions: 1 } });
  expect(stderr).toContain("sessions[2]: it is too large for the gateway");
  expect((await dev.get("e")).title).toBe("Bug e");
});

test("a row of any size or depth is named, and the rows after it are imported", async () => {
  const dev = await transferUser();
  const sessions = [
    session("a", { description: "x".repeat(65_000_000) }),
    session("b", { tags: "DEEP" }),
    session("c"),
  ];
  const text = JSON.stringify(exportOf({ sessions })).replace('"DEEP"', "[".repeat(20_000) + "]".repeat(20_000));
  const { code, stderr, imported } = await dev.importFile(text);
  expect({ code, imported }).toMatchObject({ code: 1, imported: { sessions: 1 } });
  expect(stderr).toMatch(/sessions\[0\]: it has more than 4,000,000 characters.*sessions\[1\]: tags/s);
  expect((await dev.get("c")).title).toBe("Bug c");
});
