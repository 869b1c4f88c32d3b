import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { readConfig } from "../../src/client/config.ts";
import { startCli } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { repository, scratch, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const { url } = inject("gateway");
const oauth = oauthAt();

/** A developer's machine: its own config, and a browser that only notes what it was asked to open. */
function machine() {
  const home = scratch();
  const [config, opened] = [join(home, "settings", "config.json"), join(home, "opened")];
  for (const opener of ["xdg-open", "open"]) {
    write(home, { [opener]: `#!/bin/sh\nprintf %s "$*" > '${opened}'\n` });
    chmodSync(join(home, opener), 0o755);
  }
  const own = { DEJABUG_CONFIG_PATH: config, PATH: home + delimiter + process.env.PATH };

  function start(args: string[], { env = {}, ...options } = {}) {
    const command = startCli(args, { cwd: home, ...options, env: { ...own, ...env } });
    onTestFinished(() => void command.child.kill("SIGKILL"));
    return command;
  }
  const run = (...args: Parameters<typeof start>) => start(...args).ended;

  return {
    home,
    config,
    start,
    run,
    opened: () => existsSync(opened) && readFileSync(opened, "utf8"),
    async json(...args: string[]) {
      const { stdout, stderr } = await run([...args, "--json"]);
      expect(stderr).toBe("");
      return JSON.parse(stdout);
    },
    async login(user, flags = [], button = "Allow") {
      const command = start(["login", `${url}/mcp`, ...flags]);
      await command.said("Waiting");
      await (await user.open(/http\S+/.exec(command.printed.stdout)[0])).press(button);
      return command.ended;
    },
  };
}

async function server(answer: object) {
  const seen = [];
  const listener = createServer((request, response) =>
    response.end(JSON.stringify(answer), () => seen.push(request.headers)),
  );
  return { origin: `http://127.0.0.1:${await listen(listener)}`, seen };
}

test("from login, through a team and a bound checkout, to a logout that ends it all", async () => {
  const [dev, user, team, root] = [machine(), await person(), unique("team"), repository()];
  expect(await dev.run(["status"])).toMatchObject({ code: 1, stderr: expect.stringContaining("dejabug login") });
  expect((await dev.login(user)).stdout).toContain(`Signed in to ${url} as ${user.email}`);
  expect(dev.opened()).toMatch(`${url}/device?user_code=`);
  expect(statSync(dev.config).mode & 0o777).toBe(0o600);
  expect((await dev.run(["login"])).stdout).toContain("Add --force");

  await dev.json("team", "create", team);
  const invitation = await dev.json("team", "invite", team, "new@example.com", "--role", "viewer");
  expect((await dev.run(["team", "members", team])).stdout).toMatch(/new@example.com +viewer +invited until/);
  expect((await user.open(invitation.url)).text).toContain("as a viewer");
  const ci = await dev.json("key", "create", "--team", team, "--expires", "30d", "--scopes", "memory:read");
  expect(Date.parse(ci.expires_at) - Date.now()).toBeCloseTo(30 * 86_400_000, -6);

  expect((await dev.run(["workspace", "use", "not-mine"], { cwd: root })).stderr).toContain("no team called not-mine");
  await dev.run(["workspace", "use", team], { cwd: join(root, "src") });
  expect(await dev.json("status", "--root", root)).toMatchObject({ email: user.email, workspace: team, role: "owner" });
  const relays = [root, repository({ name: "side", parent: root })].map((cwd) => dev.start(["relay"], { cwd }));
  await relays[0].said(`in the ${team} workspace`);
  await relays[1].said("in the private workspace");
  expect((await oauth.api(ci.api_key, "/projects")).projects).toMatchObject([{ name: "shop" }]);
  expect((await dev.run(["audit", "--team", team])).stdout).toMatch(/member_invited +new@example.com/);

  const { login, team_keys } = await readConfig(dev.config);
  expect((await dev.run(["logout"])).stdout).toBe("Signed out.\n");
  for (const relay of relays) expect((await relay.ended).stderr).toContain("revoked");
  expect(readFileSync(dev.config, "utf8")).not.toMatch(/djb_|djr_|eyJ/);
  for (const token of [login.access_token, team_keys[team]]) {
    await expect.poll(async () => (await oauth.call(token)).status).toBe(401);
  }
  expect((await oauth.call(ci.api_key)).status).toBe(200);
});

test("a viewer's checkout joins the team, and its private memory stays private even with --yes", async () => {
  const [dev, user, team, root] = [machine(), await person(), unique("team"), repository()];
  const owner = await oauth.login(await person());
  await owner.api("/teams", { team });
  const invitation = await owner.api(`/teams/${team}/invite`, { email: user.email, role: "viewer" });
  await (await user.open(invitation.url)).press("Join");
  await dev.login(user);
  await dev.run(["run", "--", process.execPath, "main.mjs"], { cwd: root, env: { CI: "" } });

  const used = await dev.run(["workspace", "use", team, "--yes"], { cwd: root });
  expect(used).toMatchObject({ code: 0, stdout: expect.stringMatching(/1 error of shop.*You can only read/s) });
  expect(await dev.json("status", "--root", root)).toMatchObject({ workspace: team, role: "viewer" });
  const { api_key } = await owner.api("/keys", { workspace: team });
  expect((await oauth.api(api_key, "/projects")).projects).toEqual([]);
});

test("a checkout of a deleted team says so, and never follows the name to a new team", async () => {
  const [dev, user, team] = [machine(), await person(), unique("team")];
  const [bound, older, other] = [repository(), repository(), repository()];
  const refusalIn = async (cwd: string) => (await dev.run(["project", "list"], { cwd })).stderr;
  await dev.login(user);
  await dev.json("team", "create", team);
  await dev.json("workspace", "use", team, "--root", bound);
  const config = await readConfig(dev.config);
  const checkouts = { ...config.checkouts, [older]: { gateway: url, workspace: team } };
  write(dev.home, { "settings/config.json": JSON.stringify({ ...config, checkouts }) });

  await dev.json("team", "delete", team, "--yes");
  await dev.json("team", "create", team);
  await expect.poll(async () => (await oauth.call(config.team_keys[team])).status).toBe(401);
  await dev.json("workspace", "use", team, "--root", other);
  for (const root of [bound, older]) expect(await refusalIn(root)).toContain(`${team} that has been deleted`);
  expect(await refusalIn(other)).toBe("");
  await dev.login(user, ["--force"]);
  expect(await refusalIn(bound)).toContain(`${team} that has been deleted`);
  await dev.json("workspace", "use", team, "--root", bound);
  expect(await refusalIn(bound)).toBe("");
});

test("commands that race to refresh all work, --force ends the old sign-in, and a denial changes nothing", async () => {
  const [dev, user] = [machine(), await person()];
  await dev.login(user, ["--no-browser"]);
  expect(dev.opened()).toBe(false);
  const stored = await readConfig(dev.config);
  write(dev.home, { "settings/config.json": JSON.stringify({ ...stored, login: { ...stored.login, expires_at: 0 } }) });
  await Promise.all([1, 2, 3].map(() => dev.json("workspace", "list")));
  expect((await readConfig(dev.config)).login.refresh_token).toContain("_2_");

  expect(await dev.login(user, ["--force"], "Deny")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("denied"),
  });
  const [before] = (await dev.json("client", "list")).clients;
  await dev.login(user, ["--force"]);
  const { clients } = await dev.json("client", "list");
  expect(clients.map(({ id }) => id === before.id)).toEqual([false]);
});

test("login goes to the gateway that it is given, whatever the environment names", async () => {
  const [dev, elsewhere] = [machine(), await server({})];
  const command = dev.start(["login", url], { env: { DEJABUG_API_BASE: elsewhere.origin } });
  await command.said("Waiting");
  await (await (await person()).open(/http\S+/.exec(command.printed.stdout)[0])).press("Allow");
  expect(await command.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("names another gateway") });
  expect(elsewhere.seen).toEqual([]);
});

test("--key checks a key and stores it, keeping the file's comments and symlink", async () => {
  const [dev, team, root] = [machine(), unique("team"), repository()];
  const { key } = await newUser({ team });
  write(dev.home, { "settings/real.json": Buffer.from('\ufeff// mine\r\n{\r\n  "later": 1,\r\n}\r\n', "utf16le") });
  symlinkSync("real.json", dev.config);
  expect((await dev.run(["login", url, "--key", "djb_wrong"])).stderr).toContain("unknown here");
  expect((await dev.run(["login", url, "--key", "-"], { stdin: `${key}\r\n` })).code).toBe(0);
  expect(readFileSync(dev.config, "utf8")).toMatch(/^\/\/ mine\r\n.*"later": 1/s);
  expect([lstatSync(dev.config).isSymbolicLink(), statSync(dev.config).mode & 0o777]).toEqual([true, 0o600]);

  expect((await dev.run(["relay"], { cwd: root })).stderr).toContain("this checkout is private");
  expect((await dev.run(["project", "unlink"], { cwd: root })).code).toBe(1);
  await dev.run(["workspace", "use", team], { cwd: root });
  await dev.start(["relay"], { cwd: root }).said(`in the ${team} workspace`);
  expect((await dev.run(["team", "members", team])).stderr).toContain("an API key cannot replace");

  const elsewhere = await server({});
  expect((await dev.run(["status"], { env: { DEJABUG_API_BASE: elsewhere.origin } })).stderr).toContain("no API key");
  expect(elsewhere.seen).toEqual([]);
});

test.each([
  ["file:///etc/hostname", false],
  ["--help", false],
  ["http://127.0.0.1:1/?a=$(id)&b=;id", true],
])("a sign-in page at %s is opened: %s", async (page, isOpened) => {
  const dev = machine();
  const device = { device_code: "d", user_code: "u", verification_uri_complete: page, expires_in: 60, interval: 5 };
  const command = dev.start(["login", (await server(device)).origin]);
  if (isOpened) return expect.poll(dev.opened).toBe(page);
  expect((await command.ended).stderr).toContain("not an http or https address");
  expect(dev.opened()).toBe(false);
});

test("a fork that is linked to its upstream shares its memory, until it is unlinked", async () => {
  const user = await newUser();
  const env = { DEJABUG_API_BASE: url, DEJABUG_API_KEY: user.key };
  const [upstream, fork] = ["acme/shop", "me/fork"].map((name) =>
    repository({ remote: `git@example.com:${name}.git` }),
  );
  const project = (cwd: string, ...args: string[]) => machine().run(["project", ...args], { cwd, env });
  await user.teach(trace(), "Upstream's fix", { project: "acme/shop" });
  const relay = await user.relay(fork);
  await user.teach(trace(), "The fork's fix");

  expect((await project(fork, "link", "missing")).stderr).toContain("no such project");
  expect((await project(fork, "link", "acme/shop")).stdout).toContain("me/fork now uses the memory of acme/shop");
  await relay.said("ready", 2);
  for (const args of [{}, { project: "fork" }])
    expect((await user.lookup(trace(), args)).fix.text).toBe("Upstream's fix");
  expect((await project(upstream, "link", "me/fork")).stdout).toContain("its own memory");
  await relay.said("ready", 3);

  await project(fork, "unlink");
  await relay.said("ready", 4);
  expect((await user.lookup(trace())).fix.text).toBe("The fork's fix");
});
