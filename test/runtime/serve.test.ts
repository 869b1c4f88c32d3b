import { once } from "node:events";
import { appendFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readProc } from "../../src/relay/run/processes.ts";
import { runCli, startCli } from "../support/cli.ts";
import { repository, SHOP, scratch, write } from "../support/projects.ts";
import { eventually, serving } from "./serving.ts";

const node = (code: string) => [process.execPath, "-e", code];
const STAY = ["sleep", "120"];
const textsOf = ({ events }) => events.map(({ text }) => text);
const isRunning = (pid: string) => /\) [^Z]/.test(readProc(`${pid}/stat`));

async function stranger() {
  const server = createServer((_, response) => response.end("<p>stranger</p>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("with no sign-in, the command has its input, output and exit code, and that is said once", async () => {
  const script = String.raw`cat; printf '\033[31mred\033[0m\rover\n'; echo "key=$DEJABUG_API_BASE" >&2; sleep 1; exit 7`;
  const env = { DEJABUG_API_BASE: "http://127.0.0.1:8790" };
  const ended = await runCli(["serve", "--", "sh", "-c", script], { cwd: repository(), stdin: "typed\n", env });
  const lines = ended.stdout.split("\n");
  expect(lines.filter((line) => !line.includes("[dejabug]"))).toEqual(["typed", "\x1b[31mred\x1b[0m\rover", ""]);
  expect(lines.filter((line) => line.includes("[dejabug]"))).toEqual([expect.stringContaining("dejabug login")]);
  expect(ended).toMatchObject({ code: 7, stderr: "key=\n" });
});

test("bad flags and a missing command say what is wrong", async () => {
  const [cwd, taken] = [repository(), new URL(await stranger()).port];
  const refusals = [
    [["--upstream", "3000", "--", "true"], 1, "--upstream takes"],
    [["--log", "src", "--", "true"], 1, "src is not a regular file"],
    [["--port", taken, "--", "true"], 1, "in use"],
    [["--", "no-such-program"], 127, "command not found"],
  ] as const;
  for (const [args, code, said] of refusals)
    expect(await runCli(["serve", ...args], { cwd })).toMatchObject({ code, stderr: expect.stringContaining(said) });
});

test.skipIf(process.platform !== "linux").for(["SIGTERM", "SIGKILL"] as const)(
  "%s leaves nothing running",
  async (signal) => {
    const script = `trap 'echo stopping; exit 3' TERM; setsid sleep 120 & echo "pids $$ $! "; while :; do sleep 0.1; done`;
    const served = startCli(["serve", "--", "sh", "-c", script], { cwd: repository() });
    await served.said("pids");
    const pids = /pids (\d+) (\d+)/.exec(served.printed.stdout)?.slice(1) ?? [];
    expect(pids.map(isRunning)).toEqual([true, true]);
    served.child.kill(signal);
    const ended = await served.ended;
    if (signal === "SIGTERM") expect(ended).toMatchObject({ code: 3, stdout: expect.stringContaining("stopping") });
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
  },
);

test("it is a relay, and a waiting agent reads why the server died", async () => {
  const root = repository();
  const server = await serving(root, ["sh", "-c", "echo up; until [ -f go ]; do sleep 0.1; done; node main.mjs"]);
  await server.relay.said("Relay ready");
  expect(server.hello.server).toMatch(/^[\w-]{36}$/);
  await eventually(async () => expect(textsOf(await server.drain())).toEqual(["up"]));
  await server.relay.said("gave 1 captured event");
  expect(await server.call("await_capture", { reader: "agent", waitMs: 100 })).toEqual({ hasNews: false });

  const waiting = server.call("await_capture", { reader: "agent", contains: "Exited", waitMs: 30_000 });
  write(root, { go: "" });
  expect(await waiting).toEqual({ hasNews: true });
  expect(await server.status()).toMatchObject({
    processes: [{ ended: { code: 1 } }],
    errors: [{ file: "src/cart.mjs", line: 2 }],
  });
  expect((await server.relay.ended).code).toBe(1);
});

test("a run needs its grant, is paged apart from the drain, and its failure can be proved fixed", async () => {
  const root = repository({ files: { ...SHOP, "slow.mjs": "setInterval(() => {}, 1000);" } });
  const server = await serving(root, STAY, { flags: ["--allow-run", "node main.mjs", "--allow-run", "node slow.mjs"] });
  expect(await server.ask("run_capture", { command: "ls", waitMs: 0 })).toMatchObject({ error: { code: "refused" } });

  const run = await server.call("run_capture", { command: "node main.mjs", waitMs: 30_000 });
  expect(run).toMatchObject({ exitCode: 1, timedOut: false, tail: expect.stringContaining("TypeError") });
  expect(textsOf(await server.drain())).toEqual([]);
  expect((await server.drain({ after: run.after, sources: ["run"] })).events.slice(-2)).toMatchObject([
    { kind: "error", file: "src/cart.mjs", line: 2, from: "node main.mjs" },
    { kind: "exit", text: "Exited with code 1." },
  ]);

  const slow = { command: "node slow.mjs", timeoutMs: 1_500 };
  expect(await server.call("run_capture", { ...slow, waitMs: 0 })).toEqual({ status: "pending" });
  expect(await server.call("run_capture", { ...slow, waitMs: 30_000 })).toMatchObject({ timedOut: true });
  expect((await server.status()).processes.map(({ command }) => command)).toEqual([
    "sleep 120",
    "node main.mjs",
    "node slow.mjs",
  ]);

  write(root, { "src/cart.mjs": SHOP["src/cart.mjs"].replace("order.coupon.amount", "(order.coupon?.amount ?? 0)") });
  expect(await server.call("verify", { command: "node main.mjs", waitMs: 30_000 })).toMatchObject({
    verdict: "verified",
    notes: [],
  });
});

test("the proxy stands before the command's own port, whatever address it prints", async () => {
  const elsewhere = await stranger();
  const code = `console.log("Local: ${elsewhere}/"); http.createServer((_, out) => out.end("<p>own</p>")).listen(0, "127.0.0.1")`;
  const server = await serving(repository(), node(code));
  await server.relay.said("Open http://");
  const { url } = (await server.status()).served;
  expect(server.relay.printed.stdout).toContain(`Open ${url} `);
  expect(await (await fetch(url)).text()).toContain("<p>own</p>");
});

test("--upstream names another server, and --no-proxy stands before none", async () => {
  const upstream = ["--upstream", await stranger()];
  const named = await serving(repository(), STAY, { flags: upstream });
  expect(await (await fetch((await named.status()).served.url)).text()).toContain("stranger");
  const bare = await serving(repository(), STAY, { flags: [...upstream, "--no-proxy"] });
  expect((await bare.status()).served).toEqual({ command: "sleep 120", logs: [] });
});

test("logs are followed from their end, when they come later, are rotated or are emptied", async () => {
  const root = repository({ files: { ...SHOP, "api.log": "yesterday\n" } });
  const server = await serving(root, STAY, { flags: ["--log", "api.log", "--log", "wide.log"] });
  const [api, seen] = [join(root, "api.log"), [] as string[]];
  const reads = async (...lines: string[]) => {
    await eventually(async () =>
      expect(seen.push(...textsOf(await server.drain()))).toBeGreaterThanOrEqual(lines.length),
    );
    expect(seen.splice(0)).toEqual(lines);
  };
  appendFileSync(api, "today\n");
  await reads("today");
  appendFileSync(api, "before rotation\n");
  renameSync(api, `${api}.1`);
  writeFileSync(api, "after rotation\n");
  await reads("before rotation", "after rotation");
  writeFileSync(api, "emptied, and now longer than it was\n");
  await reads("emptied, and now longer than it was");
  writeFileSync(join(root, "wide.log"), "\ufeffcafé\r\n", "utf16le");
  await reads("café");

  appendFileSync(api, `Traceback (most recent call last):\n  File "${root}/main.mjs", line 1, in f\nKeyError: 'id'\n`);
  expect(await server.errors("error main.mjs:1")).toMatchObject([{ source: "log", from: "api.log" }]);
});

test.skipIf(process.platform !== "linux").for([
  ["com.acme.shop", ["shop.log"]],
  ["../com.acme.shop", []],
  ["Code", []],
] as const)("a Tauri app called %s has the logs %j", async ([identifier, logs]) => {
  const root = repository({ files: { "src-tauri/tauri.conf.json": JSON.stringify({ identifier }) } });
  const data = join(scratch(), "share");
  mkdirSync(join(data, identifier, "logs"), { recursive: true });
  writeFileSync(join(data, identifier, "logs/shop.log"), "yesterday\n");
  const env = { XDG_DATA_HOME: data, RUST_LOG: "trace", RUST_BACKTRACE: undefined };
  const server = await serving(root, ["sh", "-c", 'echo "rust $RUST_BACKTRACE $RUST_LOG"; exec sleep 120'], { env });
  await server.relay.said("rust 1 trace");
  expect((await server.status()).served.logs).toEqual(logs);
  if (logs.length === 0) return;
  appendFileSync(join(data, identifier, "logs/shop.log"), "[shop][INFO] window opened\n");
  await eventually(async () =>
    expect(textsOf(await server.drain({ sources: ["log"] }))).toEqual(["[shop][INFO] window opened"]),
  );
});
