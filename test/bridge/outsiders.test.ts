import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { findOutsider } from "../../src/cli/checkouts/outsider.ts";
import { findBoundWorkspace } from "../../src/client/binding.ts";
import { readConfig } from "../../src/client/config.ts";
import { findRootAround } from "../../src/relay/root.ts";
import { failure } from "../hook/events.ts";
import { runCli } from "../support/cli.ts";
import { failureOf, git, repository, scratch, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { machine } from "./support.ts";

const { url: gateway } = inject("gateway");

/** A team's checkout beside a private one. */
function checkouts(team = "acme", settings = {}) {
  const dev = machine();
  const [shared, own] = ["shared", "own"].map((name) => repository({ name, parent: dev.home }));
  const configure = (bound = {}) => {
    const config = { api_base: gateway, checkouts: { [shared]: { gateway, workspace: team }, ...bound }, ...settings };
    write(dev.home, { "config.json": JSON.stringify(config) });
  };
  configure();
  for (const [name, value] of Object.entries(dev.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { dev, shared, own, configure };
}

test("another checkout is found however its path is written", async () => {
  const { dev, shared, own, configure } = checkouts();
  const places = [
    ["my app", dev.home],
    ["nested", shared],
    ["rival", dev.home],
    ["far", dev.home],
    ["app", join(dev.home, "vendor")],
  ];
  const [spaced, nested, rival, far, vendored] = places.map(([name, parent]) => repository({ name, parent }));
  configure({ [rival]: { gateway, workspace: "rival" }, [far]: { gateway: "https://far.example", workspace: "acme" } });
  symlinkSync(own, join(shared, "link"));
  symlinkSync(join(own, "main.mjs"), join(shared, "linked.mjs"));
  const find = async (outgoing) => (await findOutsider(findRootAround(shared), outgoing))?.root.path;

  for (const [text, expected] of [
    [`at total (${own}/src/cart.mjs:2:35)`, own],
    [`at ${shared}/main.mjs:1\nat ${own}/deleted/file.js:1`, own],
    [`\x1b[36m${own}/main.mjs\x1b[0m`, own],
    [`make: Leaving directory '${own}'`, own],
    [JSON.stringify({ stack: `Error\n${own}/main.mjs` }).replaceAll("/", "\\/"), own],
    [`at http://localhost:5173/@fs${own}/main.mjs?t=1:2:3`, own],
    ["at ~/own/main.mjs:1", own],
    ["../own/src/cart.mjs(2,35): error", own],
    [`at ${shared}/link/main.mjs:1`, own],
    [`at ${own}/node_modules/pg/index.js:1`, own],
    [`File "${spaced}/main.mjs", line 1`, spaced],
    [`at ${pathToFileURL(spaced)}/main.mjs:1:1`, spaced],
    ["nested/main.mjs:1", nested],
    [JSON.stringify([`${shared}/main.mjs`, `${own}/gone.mjs`, `${shared}/node_modules/pg/index.js`]), own],
    [`at ${shared}/linked.mjs:1`, own],
    [`${Array.from({ length: 100 }, (_, index) => `at ${dev.home}/gone${index}/a.js:1\n`).join("")}${spaced}`, spaced],
    [`${Array.from({ length: 100 }, (_, index) => `gone${index}/a.js:1\n`).join("")}../own/main.mjs:1`, own],
    ...[rival, far, vendored].map((root) => [`at ${root}/main.mjs:1`, root]),
  ])
    expect(await find({ texts: [text] }), text).toBe(expected);
  for (const outgoing of [
    { cwd: "../own" },
    { paths: ["link/gone.mjs"] },
    { paths: [`${pathToFileURL(own)}/main.mjs`] },
    { commands: ["sh -c 'cd ../own && npm test'"] },
    { commands: ["npm --prefix=../own test"] },
  ])
    expect(await find(outgoing), JSON.stringify(outgoing)).toBe(own);
});

test("libraries, toolchains, dotfiles, submodules, worktrees and other machines leave an error the team's", async () => {
  const { dev, shared, own } = checkouts();
  git(dev.home, "init");
  git(shared, "submodule", "add", own, "lib");
  git(shared, "worktree", "add", "../tree");
  const clones = [
    ...[".nvm", ".pyenv", "opt/homebrew", "shared/deps/plug", "shared/.venv/src/lib", ".virtualenvs/shop/src/lib"],
    ...[".gem/ruby/3.3.0/bundler/gems/rails-1a2b3c", "tmp/pytest-of-ana/pytest-3/test_clone0"],
  ].map((name) => repository({ name, parent: dev.home }));
  symlinkSync(join(own, "main.mjs"), join(dev.home, ".zshrc"));
  symlinkSync(own, join(write(shared, { "node_modules/x": "" }), "node_modules/linked"));
  for (const folder of [
    ...clones,
    ...["lib", "node_modules/linked", "../tree", "../own/node_modules/pg", "../.config"].map((path) =>
      join(shared, path),
    ),
    "/home/runner/work/shop/shop",
    "/Users/teammate/own",
  ]) {
    const texts = [
      `${dev.home}/.zshrc:3: no such option`,
      `Cannot find module '../own'\n at ${folder}/main.mjs:1:1\n at ${shared}/main.mjs:2:1`,
    ];
    expect(await findOutsider(findRootAround(shared), { texts }), folder).toBeUndefined();
  }
});

test("a worktree follows its repository's binding, and a folder that only claims to be one does not", async () => {
  const { dev, shared } = checkouts();
  const tree = join(dev.home, "tree");
  git(shared, "worktree", "add", tree);
  const bound = async (folder: string) => findBoundWorkspace(await readConfig(), [folder, folder]);
  expect(await bound(tree)).toBe("acme");

  const [copied, direct, linked, forged] = [scratch(), scratch(), scratch(), scratch()];
  write(copied, { ".git": readFileSync(join(tree, ".git")) });
  write(direct, { ".git": `gitdir: ${shared}/.git\n` });
  symlinkSync(join(tree, ".git"), join(linked, ".git"));
  write(forged, {
    ".git": "gitdir: x/worktrees/y\n",
    "x/HEAD": "",
    "x/worktrees/y/gitdir": `${forged}/.git\n`,
    "x/worktrees/y/commondir": `${shared}/.git\n`,
  });
  for (const folder of [copied, direct, linked, forged]) expect(await bound(folder)).toBe("private");

  expect((await dev.run(tree, "workspace", "use", "private")).code).toBe(0);
  expect([await bound(shared), await bound(tree)]).toEqual(["private", "private"]);
});

test("a private checkout's text reaches the team by no tool, nor by the hook or `dejabug run`", async () => {
  const team = unique("team");
  const member = await newUser({ team });
  const alone = await newUser({ email: member.email });
  const login = { access_token: "unused", refresh_token: "unused", expires_at: 0 };
  const { dev, shared, own } = checkouts(team, {
    login,
    api_key: alone.key,
    team_keys: { [team]: member.key },
    learn: true,
  });
  git(shared, "submodule", "add", own, "lib");
  git(shared, "worktree", "add", "../tree");
  const [agent, errorText] = [await dev.agent(shared), failureOf(own)];

  const answer = await agent.call("debug_error", { errorText, project: "shared" });
  expect(answer).toMatchObject({ project: "own", notice: expect.stringContaining("private workspace") });
  expect(answer.local_files_read ?? []).toEqual([]);
  const outcome = { result: "worked_modified", finalFix: "Guard it" };
  await agent.call("report_outcome", { debugLogId: answer.debug_log_id, ...outcome, projectRoot: shared });
  expect((await agent.call("lookup_error", { errorText })).fix.text).toBe("Guard it");
  for (const hint of [{ cwd: "../own" }, { filePath: join(own, "main.mjs") }])
    expect((await agent.call("debug_error", { errorText: trace("secret"), ...hint })).project).toBe("own");
  const session = await agent.call("start_debug_session", { title: "Secret", stack_trace: errorText });
  await agent.call("add_fix", { session_id: session.session_id, description: "Secret fix", worked: false });
  expect((await agent.fail("debug_verify", { command: "node main.mjs", cwd: own })).message).toContain("allow --root");
  expect((await agent.fail("read_file", { path: "main.mjs", projectRoot: own })).code).toBe("refused");

  const honest = await agent.call("debug_error", {
    errorText: trace("honest"),
    filePath: join(shared, "lib/main.mjs"),
  });
  expect([honest.project, honest.notice]).toEqual(["shared", undefined]);
  const mixed = { debugLogId: honest.debug_log_id, result: "failed", newError: errorText };
  expect((await agent.fail("report_outcome", mixed)).message).toContain("Nothing was sent");

  const env = { ...dev.env, CI: "" };
  const command = "cd ../own && node main.mjs";
  expect((await runCli(["run", "--", "sh", "-c", command], { cwd: shared, env })).stderr).toContain("not shared with");
  const hook = (event: object) => runCli(["hook", "--verbose"], { env, stdin: JSON.stringify(event) });
  expect((await hook(failure(shared, errorText, { command: "make test" }))).stderr).toContain("not shared with");
  await hook(failure(join(dev.home, "tree"), trace("worktree")));

  const project = { project: "shared" };
  for (const text of [errorText, trace("secret")]) expect((await member.lookup(text, project)).state).toBe("unseen");
  for (const name of ["honest", "worktree"]) expect((await member.lookup(trace(name), project)).state).toBe("seen");
  expect(JSON.stringify(await member.call("list_sessions", project))).not.toContain("Secret");

  dev.env.DEJABUG_API_KEY = member.key;
  expect((await (await dev.agent(shared)).fail("debug_error", { errorText })).message).toContain("only key here");
});
