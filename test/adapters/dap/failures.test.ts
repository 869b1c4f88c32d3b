import { spawn } from "node:child_process";
import { chmodSync, copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { findAdapter } from "../../../src/relay/debug/dap/index.ts";
import { Connection, Exited } from "../../../src/relay/debug/dap/protocol.ts";
import { watch } from "../../support/cli.ts";
import { scratch } from "../../support/projects.ts";
import { SAMPLES } from "./samples.ts";
import { at, commandIn, debug, isRunning, needsAll, project } from "./support.ts";

test.for([
  ["python3.12 -m http.server", "python"],
  ["pytest -q", "python"],
  ["go test ./...", "go"],
  ["cargo +nightly run", "native"],
  ["go vet", undefined],
  ["cargo build", undefined],
  ["npm test", undefined],
  [`${process.execPath} main.mjs`, undefined],
  ["/bin/sh -c true", undefined],
  ["./missing", undefined],
] as const)("takes %s for %s", async ([line, language]) => {
  expect((await findAdapter(commandIn(scratch(), line.split(" "))))?.language).toBe(language);
});

test.for([
  [["go", "run", "."], "go install github.com/go-delve/delve/cmd/dlv@latest"],
  [["./program"], "gdb 14 or later"],
  [["./python3", "main.py"], "./python3 -m pip install --upgrade debugpy"],
] as const)("says how to install the debugger for %s", async ([argv, advice]) => {
  const folder = project({ python3: "#!/bin/sh\n" });
  chmodSync(join(folder, "python3"), 0o755);
  copyFileSync("/bin/sh", join(folder, "program"));
  await expect(debug(folder, [...argv], { env: { PATH: scratch(), GOBIN: scratch() } })).rejects.toMatchObject({
    code: "unsupported",
    message: expect.stringContaining(advice),
  });
});

test("a request ends when the adapter is silent, answers nonsense or breaks the framing", async () => {
  const input = new PassThrough();
  const connection = new Connection("fake", input, new PassThrough());
  await expect(connection.tell("first", {}, 10)).rejects.toMatchObject({ code: "timeout" });

  const asked = connection.ask("second", {}, Exited);
  const answer = JSON.stringify({ type: "response", request_seq: 2, success: true, body: { exitCode: "é" } });
  for (const byte of Buffer.from(`Content-Length: ${Buffer.byteLength(answer)}\r\n\r\n${answer}`))
    input.write(Buffer.of(byte));
  await expect(asked).rejects.toMatchObject({ code: "unsupported" });

  const last = connection.tell("third");
  input.write("Segmentation fault\r\n\r\n");
  await expect(last).rejects.toMatchObject({ code: "unavailable" });
});

test.for(SAMPLES.filter(({ name }) => name !== "debugpy"))(
  "ends when $name is killed",
  async ({ file, start }, context) => {
    const { debuggee, gone, halt } = await start(context, ["spin"], { breakpoints: [at(file, 13)] });
    const here = await halt();
    const pids = await debuggee.pids();
    const parentOf = (pid: number) => Number(/\) \S (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, "latin1"))?.[1]);
    for (const adapter of pids.filter((pid) => parentOf(pid) === process.pid)) process.kill(adapter, "SIGKILL");

    expect(await debuggee.ended).toMatchObject({ signal: "SIGKILL" });
    await expect(here.locals(0, new Set())).rejects.toMatchObject({ code: "unavailable" });
    expect(gone).toEqual([here.thread]);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  },
);

test("removes its temporary folder, whether or not the program started", async (context) => {
  needsAll(context, "delve");
  const folder = project({ "good.go": "package main\nfunc main() {}\n", "bad.go": "package" });
  const temporary = scratch();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(debug(folder, ["go", "run", "bad.go"])).rejects.toMatchObject({ code: "invalid_argument" });
  await (await debug(folder, ["go", "run", "good.go"])).debuggee.close();
  expect(readdirSync(temporary)).toEqual([]);
});

test("leaves no process when its host is killed", async (context) => {
  needsAll(context, "gdb", "g++");
  const folder = project({ "main.cpp": "#include <unistd.h>\nint main() { sleep(60); }\n" }, ["g++", "-g", "main.cpp"]);
  const contents = `import { findAdapter, launchWithAdapter } from "./debug/dap/index.ts";
    import { openRoot } from "./root.ts";
    const command = { argv: ["./a.out"], cwd: process.cwd(), env: {} };
    const setup = { root: await openRoot("."), breakpoints: [], exceptions: "none", stopOnEntry: true };
    let onHalt;
    const entered = new Promise((resolve) => { onHalt = resolve; });
    const debuggee = await launchWithAdapter(await findAdapter(command), command, { ...setup, onHalt });
    await (await entered).proceed("continue");
    console.log(JSON.stringify(await debuggee.pids()));`;
  const stdin = { contents, resolveDir: join(import.meta.dirname, "../../../src/relay") };
  const outfile = join(folder, "host.mjs");
  // cross-spawn is CommonJS, and requires Node's own modules.
  const banner = { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' };
  buildSync({
    stdin,
    banner,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    format: "esm",
    loader: { ".py": "text" },
    outfile,
  });
  const host = spawn(process.execPath, ["host.mjs"], { cwd: folder, env: { ...process.env, TMPDIR: scratch() } });
  onTestFinished(() => void host.kill("SIGKILL"));

  const { printed, said } = watch(host);
  await said("]");
  const pids: number[] = JSON.parse(printed.stdout);
  expect(pids.filter(isRunning)).toHaveLength(2);
  host.kill("SIGKILL");
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});
