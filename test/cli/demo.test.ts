import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { scratch, write } from "../support/projects.ts";

test("the demo ends with a teammate's lookup, and leaves nothing behind", async () => {
  const [temp, home] = [scratch(), scratch()];
  const { code, stdout, stderr } = await runCli(["demo"], { env: { TMPDIR: temp, HOME: home } });
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /state: unseen.*total\(\{id: 'A-2'.*threw TypeError.*debug_trace.*sum = 15.*verdict: verified.*A teammate.*state: confirmed.*observed by you@example.com.*\+ {2}const percent.*passed/s,
  );
  // A clone has no `dejabug` on PATH.
  expect(stdout).toMatch(/`node .*cli\.js'? gateway`\.\n$/);
  expect([...readdirSync(temp), ...readdirSync(home)]).toEqual([]);
});

test("it exits non-zero when a step fails", async () => {
  const sabotage = write(scratch(), { "pass.cjs": 'if (process.argv[1].endsWith("checkout.mjs")) process.exit(0);' });
  const { code, stderr } = await runCli(["demo"], { env: { NODE_OPTIONS: `--require ${sabotage}/pass.cjs` } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("The demo failed")]);
});
