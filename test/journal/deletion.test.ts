import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { CLEAN_ENV, REPOSITORY, runCli, startCli, watch } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { launchGateway } from "../support/gateway.ts";
import { repository, scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { PASSWORD, person, visitor } from "../support/visitor.ts";
import { admin, filesWith, forget, needsSqlite, newMarker, plant, projectCli, tablesWith } from "./support/storage.ts";
import { transferUser } from "./transfer-support.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway();
});
afterAll(() => gateway.remove());
beforeEach(needsSqlite);

const user = (options = {}) => newUser({ gateway, path: "/mcp/all", ...options });
const project = (dev, ...args: string[]) => projectCli(gateway, dev, args);
const projectsOf = async (dev) => JSON.parse((await project(dev, "list", "--json")).stdout).projects;
const isRefused = async ({ headers }) => (await fetch(`${gateway.url}/api/me`, { headers })).status === 401;

/** A machine on which the user has run `dejabug login`. */
async function signedIn(email: string) {
  const browser = await person({ gateway, email });
  const home = scratch();
  const options = { cwd: home, env: { DEJABUG_CONFIG_PATH: join(home, "config.json") } };
  writeFileSync(options.env.DEJABUG_CONFIG_PATH, "{}");
  const login = startCli(["login", gateway.url, "--no-browser"], options);
  await login.said("Waiting");
  await (await browser.open(/http\S+/.exec(login.printed.stdout)[0])).press("Allow");
  await login.ended;
  return { browser, run: (...args: string[]) => runCli(args, options) };
}

test("a deleted project leaves only its name in the audit trail, and its neighbours are untouched", async () => {
  const [team, marker, name] = [unique("team"), newMarker(), newMarker()];
  const [owner, member, stranger] = [await user({ team }), await user({ team }), await user()];
  const { error, answer, session_id } = await plant(member, marker, { project: name });
  const kept = await plant(owner, "kept", { project: "other" });
  await stranger.teach(trace(), "their fix", { project: "other" });
  const [{ id }] = await projectsOf(owner);
  expect(await tablesWith(gateway, marker, name)).toEqual(
    expect.arrayContaining([
      ...["projects", "memory_events", "debug_logs", "outcomes", "journal_sessions", "journal_fixes"],
      ...["ProjectMemory.errors", "WorkspaceGate.aliases", "RelayHub._cf_KV"],
    ]),
  );

  expect((await project(member, "delete", name, "--yes")).stderr).toContain("Only an owner or admin");
  expect((await project(stranger, "delete", id, "--yes")).stderr).toContain("no such project");
  const reader = await user({ team, email: owner.email, scopes: ["memory:read"] });
  expect((await project(reader, "delete", name, "--yes")).stderr).toContain("memory:write");
  expect(await project(owner, "delete", name)).toMatchObject({ code: 1, stderr: expect.stringContaining("add --yes") });
  expect(await member.lookup(error)).toMatchObject({ state: "confirmed", project: name });

  expect((await project(owner, "delete", name, "--yes")).stdout).toContain(`Deleted the project ${name}`);
  expect(await member.lookup(error)).toMatchObject({ state: "unseen", project: "default" });
  const late = { debugLogId: answer.debug_log_id, result: "failed", finalFix: marker };
  expect(await member.fail("report_outcome", late)).toMatchObject({ code: "not_found" });
  expect(await member.fail("add_fix", { session_id, description: marker })).toMatchObject({
    code: "SESSION_NOT_FOUND",
  });

  expect(await tablesWith(gateway, marker, name)).toEqual(["audit_events"]);
  expect(filesWith(gateway, marker)).toEqual([]);
  const [trail] = await gateway.sql(
    `select actor, action, subject, detail from audit_events t where t::text ~ '${id}|${marker}|${name}'`,
  );
  expect(trail).toEqual([{ actor: owner.email, action: "project_deleted", subject: id, detail: name }]);
  expect(await owner.lookup(kept.error_message, { project: "other" })).toMatchObject({ state: "confirmed" });
  await project(owner, "delete", "other", "--yes");
  expect(await stranger.lookup(trace(), { project: "other" })).toMatchObject({ fix: { text: "their fix" } });
});

test("at a terminal, only the project's name confirms its deletion", async () => {
  const dev = await user();
  await dev.teach(trace(), "the fix", { project: "shop" });
  const typing = async (answer: string) => {
    const env = { ...CLEAN_ENV, DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: dev.key };
    const command = [process.execPath, join(REPOSITORY, "dist/cli.js"), "project", "delete", "shop"];
    const terminal = watch(
      spawn("python3", ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...command], { cwd: scratch(), env }),
    );
    await terminal.said("Type shop to go on");
    terminal.child.stdin.write(`${answer}\r`);
    return (await terminal.ended).stdout;
  };
  expect(await typing("yes")).toContain("Nothing was deleted");
  expect(await typing("shop")).toContain("Deleted the project shop");
  expect(await projectsOf(dev)).toEqual([]);
});

test("a debug_error that is running, and writes that race the deletion, store nothing", async () => {
  const [dev, marker] = [await user(), newMarker()];
  const relay = await fakeRelay(dev, gateway);
  const [{ id }] = await projectsOf(dev);
  const running = dev.fail("debug_error", { errorText: trace(marker) });
  await relay.nextAsk();

  let isDeleted = false;
  const outcomes = new Set();
  const writers = ["start_debug_session", "start_debug_session", "start_debug_session"].map(async (tool) => {
    while (!isDeleted) {
      const result = await dev.send(tool, { title: marker, error_message: `Error: ${marker}`, project: id });
      outcomes.add(result.structuredContent.error?.code ?? "stored");
    }
  });
  await expect.poll(() => outcomes.has("stored")).toBe(true);
  expect((await project(dev, "delete", "fake", "--yes")).code).toBe(0);
  await expect.poll(() => outcomes.has("not_found")).toBe(true);
  isDeleted = true;
  await Promise.all(writers);

  expect(await running).toMatchObject({ code: "not_found", message: expect.stringContaining("just been deleted") });
  expect([...outcomes].sort()).toEqual(["not_found", "stored"]);
  expect(await tablesWith(gateway, marker)).toEqual([]);
});

test("a connected relay starts a new project, and a link is never followed to the project that it uses", async () => {
  const dev = await user();
  const [upstream, fork, other] = ["acme/shop", "me/fork", "you/copy"].map((path) =>
    repository({ remote: `https://example.com/${path}.git` }),
  );
  await projectCli(gateway, dev, ["unlink"], upstream);
  for (const root of [fork, other]) await projectCli(gateway, dev, ["link", "acme/shop"], root);
  const relay = await dev.relay(upstream);
  await dev.teach(trace(), "the fix");

  await project(dev, "delete", "me/fork", "--yes");
  expect(await dev.lookup(trace(), { project: "you/copy" })).toMatchObject({ state: "confirmed" });
  await project(dev, "delete", "acme/shop", "--yes");
  await relay.said("ready", 2);
  expect(await dev.debug(trace())).toMatchObject({ project: "acme/shop", memory: { state: "unseen" } });
  expect(await dev.lookup(trace(), { project: "you/copy" })).toMatchObject({ state: "unseen", project: "you/copy" });
});

test("a deletion that fails halfway is listed, and the same command ends it, in batches", async () => {
  const [dev, marker] = [await user(), newMarker()];
  const { session_id } = await plant(dev, marker, { project: "shop" });
  await gateway.sql(
    `insert into journal_sessions (workspace_id, id, project_id, author, title, tags, status, created_at, updated_at)
     select workspace_id, 'copy' || n, project_id, author, title, tags, status, n, n
     from journal_sessions, generate_series(1, 1200) n where id = '${session_id}'`,
    "create function fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$",
    "create trigger fail before delete on debug_logs for each row execute function fail()",
  );
  expect((await project(dev, "delete", "shop", "--yes")).stderr).toContain("the same command carries on");
  expect((await project(dev, "list")).stdout).toContain("The deletion of shop is unfinished");
  await dev.teach(trace(), "a new fix", { project: "shop" });

  await gateway.sql("drop function fail cascade");
  expect((await project(dev, "delete", "shop", "--yes")).code).toBe(0);
  expect(await tablesWith(gateway, marker)).toEqual([]);
  expect(await dev.lookup(trace(), { project: "shop" })).toMatchObject({ fix: { text: "a new fix" } });
});

test("a deleted account leaves its work to its teams without its address, and nothing else", async () => {
  const [email, marker] = [`${newMarker()}@example.com`, newMarker()];
  const [team, former, solo, inviting] = ["team", "former", "solo", "inviting"].map(unique);
  const [mate, formerMate] = [await user({ team }), await user({ team: former })];
  const [inTeam, inFormer] = [await user({ email, team }), await user({ email, team: former })];
  const [inPrivate, inSolo] = [await user({ email }), await user({ email, team: solo })];
  const shared = await plant(inTeam, "shared", { project: "shop" });
  await plant(inFormer, "shared", { project: "shop" });
  await plant(inPrivate, marker, { project: marker });
  await plant(inSolo, marker, { project: marker });
  const relays = [await inPrivate.relay(repository({ name: marker })), await inTeam.relay(repository())];
  const [machine, mates] = await Promise.all([signedIn(email), signedIn(mate.email)]);
  await machine.run("team", "leave", former);
  await mates.run("team", "create", inviting);
  await mates.run("team", "invite", inviting, email);

  const unconfirmed = await machine.run("account", "delete");
  expect(unconfirmed.stderr).toMatch(new RegExp(`the team ${solo}.*added to ${team} stays.*--yes`));
  expect(await machine.run("account", "delete", "--yes")).toMatchObject({ code: 0 });
  for (const relay of relays) expect((await relay.ended).code).toBe(1);
  for (const dev of [inTeam, inPrivate, inSolo]) expect(await isRefused(dev)).toBe(true);
  expect((await machine.browser.open("/")).text).not.toContain(email);
  const signIn = await (await visitor(gateway.url).open("/sign-in")).press("Sign in", { email, password: PASSWORD });
  expect(signIn.text).not.toContain("Your account");

  const unnamed = expect.stringMatching(/^deleted user \w{6}$/);
  for (const dev of [mate, formerMate]) {
    const fix = { text: "guard shared", author: unnamed };
    expect(await dev.lookup(shared.error, { project: "shop" })).toMatchObject({ state: "confirmed", fix });
  }
  const { entries } = JSON.parse((await mates.run("audit", "--team", team, "--json")).stdout);
  expect(entries[0]).toMatchObject({ action: "account_deleted", actor: unnamed, subject: unnamed });
  expect(await tablesWith(gateway, email, marker, solo)).toEqual([]);
  expect(filesWith(gateway, marker)).toEqual([]);

  const [again, againInTeam] = [await user({ email }), await user({ email, team })];
  expect(await projectsOf(again)).toEqual([]);
  const { error, session_id } = await plant(againInTeam, "afresh", { project: "shop" });
  expect(await mate.lookup(error, { project: "shop" })).toMatchObject({ fix: { author: email } });
  const [authors] = await gateway.sql(
    `select author from journal_sessions where id in ('${shared.session_id}', '${session_id}') order by created_at`,
  );
  expect(authors).toEqual([{ author: unnamed }, { author: email }]);
});

test("a team's deletion stops everyone at once, carries on after a failure, and leaves nothing", async () => {
  const [team, marker] = [unique("team"), newMarker()];
  const [owner, mate] = [await user({ team }), await user({ team })];
  await plant(mate, marker, { project: marker });
  const [owners, mates] = await Promise.all([signedIn(owner.email), signedIn(mate.email)]);
  await owners.run("team", "invite", team, `${marker}@example.com`);
  expect((await mates.run("team", "delete", team, "--yes")).stderr).toContain("Only an owner");
  expect((await owners.run("team", "delete", team)).stderr).toMatch(new RegExp(`${marker}.*2 members.*--yes`));
  const [, , [{ id }]] = await gateway.sql(
    "create function fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$",
    "create trigger fail before delete on debug_logs for each row execute function fail()",
    `select id from workspaces where slug = '${team}'`,
  );
  // That may have restarted the gateway, so the relay is started after it.
  const relay = await mate.relay(repository({ name: marker }));

  expect((await owners.run("team", "delete", team, "--yes")).stderr).toContain("the same command carries on");
  expect(await relay.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("This team was deleted") });
  await expect.poll(() => isRefused(mate)).toBe(true);
  expect((await project(mate, "list")).stderr).toContain("has been deleted");
  expect((await owners.browser.open("/account")).text).toContain(`${team} Partly deleted`);
  const successor = await user({ team, email: owner.email });
  await successor.teach(trace(), "the new team's fix");

  await gateway.sql("drop function fail cascade");
  expect((await owners.run("team", "delete", team, "--yes")).stdout).toContain("what is left of the team");
  expect(await tablesWith(gateway, marker, id)).toEqual([]);
  expect(filesWith(gateway, marker)).toEqual([]);
  expect(await successor.lookup(trace())).toMatchObject({ fix: { text: "the new team's fix" } });
});

test("the operator cannot delete a team's last owner, and a call that outlasts a user does not name them", async () => {
  const team = unique("team");
  const [owner, dev] = [await user({ team }), await user({ team, email: `${newMarker()}@example.com` })];
  expect((await admin(gateway, "delete-user", owner.email, "--yes")).stderr).toContain(`team role ${team} EMAIL owner`);
  expect((await admin(gateway, "delete-user", "nobody@example.com", "--yes")).stderr).toContain("There is no user");
  expect((await admin(gateway, "delete-user", dev.email)).stderr).toContain("add --yes");
  const withKey = { method: "POST", headers: dev.headers, body: JSON.stringify({ confirm: dev.email }) };
  expect((await fetch(`${gateway.url}/api/account/deletion`, withKey)).status).toBe(403);

  const relay = await fakeRelay(dev, gateway);
  const running = dev.debug(trace());
  await relay.nextAsk();
  const writer = (async () => {
    for (;;) await dev.call("start_debug_session", { title: "racing", error_message: trace("racing") });
  })().catch(String);
  expect(await admin(gateway, "delete-user", dev.email, "--yes")).toMatchObject({ code: 0, teams_left: [team] });
  await Promise.all([running, writer]);
  expect(await owner.lookup(trace(), { project: "fake" })).toMatchObject({ seen_count: 1 });
  expect(await tablesWith(gateway, dev.email)).toEqual([]);
});

test("fixes that race the deletion of their session stay out of memory", async () => {
  const [dev, marker] = [await user(), newMarker()];
  const { session_id } = await dev.call("start_debug_session", { title: "A bug", stack_trace: trace(marker) });
  const writer = (async () => {
    while (!(await dev.send("add_fix", { session_id, description: marker, worked: true })).isError);
  })();
  await dev.call("delete_session", { session_id, confirm: true });
  await writer;
  expect(await dev.lookup(trace(marker))).toMatchObject({ state: "unseen" });
});

test("a deleted session and a forgotten error leave no word in memory's indexes", async () => {
  const [dev, ofSession, ofError] = [await user(), newMarker(), newMarker()];
  await dev.teach(trace(), "the fix that stays");
  const { session_id } = await dev.call("start_debug_session", { title: "A bug", stack_trace: trace(ofSession) });
  await dev.call("add_fix", { session_id, description: `define ${ofSession}`, worked: true });
  await dev.call("delete_session", { session_id, confirm: true });
  // An index stores a word without the start that it shares with the one before.
  expect(await tablesWith(gateway, ofSession.slice(-8))).toEqual([]);

  const answer = await dev.debug(trace(ofError));
  await dev.report(answer, "worked_modified", { finalFix: `guard ${ofError}` });
  await forget(gateway, dev, answer);
  expect(await tablesWith(gateway, ofError.slice(-8))).toEqual([]);
  expect((await dev.call("debug_recall", { query: "stays" })).matches).toHaveLength(1);
});

test("a backup does not bring a deleted member's address back to their team", async () => {
  const [team, email, shop] = [unique("team"), `${newMarker()}@example.com`, { project: "shop" }];
  const [owner, leaver] = [await transferUser({ gateway, team }), await transferUser({ gateway, email })];
  await user({ team, email });
  const { error } = await plant(leaver, "restored", shop);
  const backup = await leaver.backup();
  await admin(gateway, "delete-user", email, "--yes");

  // On another gateway, the same person has another id.
  expect((await owner.importFile(backup.replace(/usr_\w+/g, "usr_elsewhere"), "--yes")).code).toBe(0);
  const fix = { text: "guard restored", author: expect.stringMatching(/^deleted user \w{6}$/) };
  expect(await owner.lookup(error, shop)).toMatchObject({ fix });
  expect(await tablesWith(gateway, email)).toEqual([]);
});
