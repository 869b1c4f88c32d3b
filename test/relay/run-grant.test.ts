import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { listen } from "../support/listen.ts";
import { repository, scratch, write } from "../support/projects.ts";

const MARK = 'require("fs").appendFileSync(__dirname + "/ran", process.argv.slice(2).join(" ") + ";");\n';
const OUTSIDE_MARK = "a line from outside the root";

async function granted(...commands: string[]) {
  const outside = write(scratch(), {
    "main.js": `exports.call = (back) => {\n  const hidden = "${OUTSIDE_MARK}";\n  return back();\n};\n`,
  });
  const root = repository({
    files: {
      ".gitignore": "ran\nlocal.yml\n",
      "main.js": MARK,
      "other.js": MARK,
      "sub/main.js": MARK.replace("/ran", "/../ran"),
      "calls.js": `const library = require(${JSON.stringify(join(outside, "main.js"))});\nlibrary.call(() => {\n  return 1;\n});\n`,
      "slow.js": `${MARK}const wait = setInterval(() => require("fs").existsSync(".git/go") && clearInterval(wait), 20);`,
    },
  });
  symlinkSync(outside, join(root, "link"));
  symlinkSync(join(outside, "main.js"), join(root, "linked.js"));
  write(root, { "local.yml": "a: 1" });
  const gateway = await relayUnderTest(
    root,
    {},
    commands.flatMap((command) => ["--allow-run", command]),
  );
  const ran = () => (existsSync(join(root, "ran")) ? readFileSync(join(root, "ran"), "utf8") : "");

  async function refuses(operation: string, input: object, why: string | RegExp) {
    const { error } = await gateway.ask(operation, input);
    expect(error, JSON.stringify(input)).toMatchObject({ code: "refused" });
    expect(error.message).toMatch(why);
  }
  /** There are two ways to start a program, and both must refuse. */
  async function refusesToRun(launch: object, why: string | RegExp) {
    await refuses("probe", launch, why);
    await refuses("start_target", { name: "t", launch }, why);
    expect(ran()).toBe("");
  }
  return { ...gateway, root, outside, ran, refuses, refusesToRun };
}

describe("a gateway that asks for more than the grant is refused", () => {
  test("any command, by a relay that can only read", async () => {
    const { refusesToRun } = await granted();
    await refusesToRun({ command: "node main.js" }, "dejabug relay --allow-run 'node main.js'");
  });

  test("another command, folder or environment", async () => {
    const { refusesToRun, outside, ask, ran } = await granted("node main.js");
    for (const command of [
      "node other.js",
      "node main.js more",
      "node",
      "./node main.js",
      "'node main.js'",
      "A=1 node main.js",
    ]) {
      await refusesToRun({ command }, "--allow-run");
    }
    await refusesToRun({ command: "node", args: ["--inspect=0.0.0.0:9229", "main.js"] }, "--allow-run");
    for (const shell of [
      "; node other.js",
      " && node other.js",
      " | cat",
      " > out",
      " $(node other.js)",
      "\nnode other.js",
    ]) {
      await refusesToRun({ command: `node main.js${shell}` }, "--allow-all");
    }
    await refusesToRun({ command: "node main.js", cwd: "sub" }, "--allow-run 'cd sub && node main.js'");
    await refusesToRun({ command: "cd sub && node main.js" }, "--allow-run");
    for (const cwd of [outside, "..", "link", ".git"])
      await refusesToRun({ command: "node main.js", cwd }, "not a folder of this project");
    await refusesToRun({ command: "node main.js", env: { NODE_OPTIONS: "-r ./other.js" } }, "--allow-all");

    expect(await ask("probe", { command: ' node  "main.js" 2>&1' })).toMatchObject({ value: { exit_code: 0 } });
    expect(ran()).toBe(";");
  });

  test("a flag, a setting or a path outside the root, through *", async () => {
    const { refusesToRun, outside, ask, ran } = await granted("node *");
    const objections = {
      "is a flag": ["-e", "--require=./other.js", " -p", "@flags"],
      "is a setting": ["CC=other", "SHELL:=x"],
      "outside the project": [
        `${outside}/main.js`,
        "../main.js",
        "link/main.js",
        "link/missing.js",
        "linked",
        "example.com/tool@latest",
        "~/x",
        "a,/etc/passwd",
        "file:///x",
        "data:,1",
        ".env",
        "..\\x",
      ],
      "git ignores": ["local.yml"],
      "inside a path": ["link/../main.js"],
    };
    for (const [why, args] of Object.entries(objections)) {
      for (const arg of args) await refusesToRun({ command: "node", args: ["main.js", arg] }, why);
    }
    await ask("probe", {
      command: "node",
      args: ["main.js", "sub/main.js::test_a", "two words", "$(id)", "test:unit", "a.js:12"],
    });
    expect(ran()).toBe("sub/main.js::test_a two words $(id) test:unit a.js:12;");
  });

  test("a name outside the project, for unittest to call", async () => {
    const { refusesToRun } = await granted("python3 -m unittest *");
    await refusesToRun({ command: "python3 -m unittest timeit.main" }, "names no module of this project");
  });

  test("a condition, a logpoint, an expression or an attach", async () => {
    const { refuses, ask, ran } = await granted("node main.js");
    const code = 'require("./other.js")';
    const at = { file: "main.js", line: 1 };
    for (const more of [{ condition: code }, { expressions: [code] }]) {
      await refuses("probe", { command: "node main.js", probes: [at, { ...at, ...more }] }, "--allow-all");
    }
    await refuses("start_target", { name: "t", attach: { port: 1 } }, "--allow-all");

    expect(await ask("start_target", { name: "t", launch: { command: "node main.js" } })).toMatchObject({
      value: { state: "paused" },
    });
    await refuses("set_breakpoint", { name: "t", ...at, condition: code }, "--allow-all");
    await refuses("set_breakpoint", { name: "t", ...at, logMessage: `{${code}}` }, "--allow-all");
    await refuses("evaluate", { name: "t", expression: code }, "--allow-all");
    expect(await ask("read_variables", { name: "t", path: code })).toMatchObject({ ok: false });
    expect(ran()).toBe("");
  });

  test("a script outside the root, to stop in or to see", async () => {
    const { refuses, ask, outside } = await granted("node calls.js");
    await ask("start_target", { name: "t", launch: { command: "node calls.js" } });
    for (const file of [`${outside}/main.js`, "../main.js", "link/main.js"]) {
      await refuses("probe", { command: "node calls.js", probes: [{ file, line: 3 }] }, "outside the project");
      await refuses("set_breakpoint", { name: "t", file, line: 3 }, "outside the project");
    }

    await ask("set_breakpoint", { name: "t", urlRegex: "main\\.js$", line: 3 });
    const seen = [];
    do seen.push((await ask("move_target", { name: "t", move: "into", waitMs: 20_000 })).value);
    while (seen.at(-1).state === "paused");
    expect(new Set(seen.map(({ file }) => file))).toEqual(new Set(["calls.js", undefined]));
    expect(JSON.stringify(seen)).not.toContain(OUTSIDE_MARK);
  });

  test("a trigger for a port that the program does not own", async () => {
    const { refuses, ran } = await granted("node main.js");
    let requests = 0;
    const neighbour = createServer((_, response) => response.end(String(++requests)));
    const port = await listen(neighbour);
    const probe = (trigger: object, why: string) => refuses("probe", { command: "node main.js", trigger }, why);

    for (const host of ["127.0.0.1", "localhost", "[::1]"])
      await probe({ url: `http://${host}:${port}/` }, "another program");
    await probe({ url: `https://127.0.0.1:${port}/` }, "must be http://");
    await probe({ url: `http://localhost.invalid:${port}/` }, "must be http://");
    await probe({ url: `http://127.0.0.1:${port}/`, headers: { Upgrade: "websocket" } }, "cannot set the header");
    await probe({ url: `http://127.0.0.1:${port}/`, method: "connect" }, "cannot be a CONNECT");
    expect([requests, ran()]).toEqual([0, ""]);
  });
});

test("a grant can name its folder and its own settings, and the relay prints what it runs", async () => {
  const { ask, ran, relay } = await granted("cd sub && MODE=ci node main.js");
  for (const cwd of [undefined, "sub"]) await ask("probe", { command: "MODE=ci node main.js", cwd });
  expect(ran()).toBe(";;");
  expect(relay.printed.stdout).toContain("running cd sub && MODE=ci node main.js under the debugger");
});

test("a virtualenv in the repository does not stand in for a granted program", async () => {
  const { ask, root, ran } = await granted("node main.js");
  write(root, { ".venv/pyvenv.cfg": "", ".venv/bin/node": "#!/bin/sh\n" });
  chmodSync(join(root, ".venv/bin/node"), 0o755);
  await ask("probe", { command: "node main.js" });
  expect(ran()).toBe(";");
});

test("the terminal shows all of an argument, and no pattern stalls the relay", async () => {
  const { ask, relay } = await granted("node main.js *");
  await ask("start_target", { name: "t", launch: { command: "node", args: ["main.js", "a\x1b]hidden\x07"] } });
  expect(relay.printed.stdout).toContain("a\\u{1b}]hidden\\u{7}");
  const set = (urlRegex: string) => ask("set_breakpoint", { name: "t", urlRegex, line: 1 });
  expect(await set("(.*)*(.*)*!")).toMatchObject({ value: { verified: false } });
  expect((await set("(.)\\1")).error.message).toContain("back-references are not supported");
});

test("a long run is pending, and the same call joins it until a file changes", async () => {
  const { ask, ran, root } = await granted("node slow.js");
  const status = async (waitMs: number) => (await ask("probe", { command: "node slow.js", waitMs })).value.status;
  await expect.poll(async () => [await status(50), ran()]).toEqual(["pending", ";"]);
  expect([await status(300), ran()]).toEqual(["pending", ";"]);

  write(root, { "other.js": "// changed" });
  await expect.poll(async () => [await status(50), ran()]).toEqual(["pending", ";;"]);
  write(root, { ".git/go": "" });
  expect([await status(30_000), ran()]).toEqual(["exited", ";;"]);
});

test.each([
  ["npm test | tee log", "without a shell"],
  ["npm 'test", "nothing closes"],
  ["*", "--allow-all"],
  ["cd .. && make", "not a folder of this project"],
])("--allow-run %j is explained before connecting", async (command, why) => {
  expect(await runCli(["relay", "--root", repository(), "--allow-run", command])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(why),
  });
});
