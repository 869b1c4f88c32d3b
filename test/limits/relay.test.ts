import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { addChecksumComment, formatMarkerId } from "../../src/core/instruments/markers.ts";
import { ALL, developer } from "../debugger/support.ts";
import { runCli } from "../support/cli.ts";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { repository, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const tooLarge = (words: string) => ({ code: "too_large", message: expect.stringContaining(words) });

test("a relay runs four targets, each with up to 50 breakpoints", async () => {
  const dev = await developer({ "a.js": "console.log(1);\n".repeat(60) });
  for (const name of "abcd") await dev.start("node a.js", { name });
  expect(await dev.fail("reset", { target: { command: "node a.js" }, name: "e" })).toMatchObject(tooLarge("4 targets"));

  const at = (line: number) => ({ file: "a.js", line, name: "a" });
  for (let line = 1; line <= 50; line++) await dev.do("set_breakpoint", at(line));
  expect(await dev.fail("set_breakpoint", at(51))).toMatchObject(tooLarge("50 breakpoints"));
});

test("a relay runs four commands of a kind at once", async () => {
  const { ask } = await relayUnderTest(repository({ files: { "a.js": "setTimeout(() => {}, 60_000);" } }), {}, ALL);
  const run = (mark: string) => ask("run_capture", { command: `node a.js ${mark}`, waitMs: 0 });
  for (const mark of "abcd") expect(await run(mark)).toMatchObject({ ok: true });
  expect((await run("e")).error).toEqual({ code: "rate_limited", message: expect.stringContaining("4 such commands") });
});

test("arguments of more than 1 MB are refused, and the relay stays connected", async () => {
  const dev = await developer({ "a.js": "1;\n" }, { flags: [] });
  const target = { command: "node a.js", args: Array(50).fill("語".repeat(8_000)) };
  expect(await dev.fail("reset", { target })).toMatchObject(tooLarge("1 MB"));
  await dev.do("read_file", { path: "a.js" });
  expect(dev.relay.printed.stdout).not.toContain("Dialling again");
});

test("a checkout holds up to 200 markers", async () => {
  const markers = Array.from({ length: 200 }, (_, at) =>
    addChecksumComment(`console.log("[${formatMarkerId(at + 1)}]", 1); `, formatMarkerId(at + 1), "//"),
  );
  const dev = await developer({ "a.js": `${markers.join("\n")}\n`, "b.js": "let a = 1;\n" });
  expect(await dev.fail("debug_instrument", { filePath: "b.js", lineNumber: 1, expression: "1" })).toMatchObject({
    code: "limit_reached",
    message: expect.stringContaining("200 markers"),
  });
});

test("a scratch copy is refused past 500 MB", async () => {
  const dev = await developer({ "a.js": "process.exit(1);\n" });
  write(dev.root, { "sparse.bin": "" });
  truncateSync(join(dev.root, "sparse.bin"), 501 * 1024 * 1024);
  const edits = [{ file: "a.js", old_string: "1", new_string: "0" }];
  expect((await dev.send("debug_verify", { command: "node a.js", edits })).content[0].text).toContain("500 MB");
});

test("a scratch copy is refused past 20,000 files", async () => {
  const dev = await developer({ "a.js": "process.exit(1);\n" });
  write(dev.root, Object.fromEntries(Array.from({ length: 20_000 }, (_, at) => [`many/${at}`, ""])));
  const edits = [{ file: "a.js", old_string: "1", new_string: "0" }];
  expect((await dev.send("debug_verify", { command: "node a.js", edits })).content[0].text).toContain("20,000 files");
});

test("dejabug serve follows up to 20 logs", async () => {
  const env = { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: (await newUser()).key };
  const logs = Array.from({ length: 21 }, (_, at) => `--log=${at}.log`);
  const { stderr } = await runCli(["serve", ...logs, "--", "node", "--version"], { cwd: repository(), env });
  expect(stderr).toContain("at most 20 times");
});

test("dejabug explain refuses a line of JSON that is over 10 MB without its text, and goes on", async () => {
  const lines = [{ text: "Error: boom", other: "x".repeat(11 * 1024 * 1024) }, { text: "Error: boom" }];
  const stdin = lines.map((line) => JSON.stringify(line)).join("\n");
  const { code, stdout, stderr } = await runCli(["explain", "--jsonl"], { stdin });
  expect([code, stderr]).toEqual([1, expect.stringContaining("Line 1")]);
  expect(JSON.parse(stdout.split("\n")[1]).errors[0].headline).toBe("Error: boom");
});
