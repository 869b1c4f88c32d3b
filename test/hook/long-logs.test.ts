import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createCondenser } from "../../src/cli/hook/long-payload.ts";
import { Output } from "../../src/relay/run/output.ts";
import { machine as bridged } from "../bridge/support.ts";
import { runCli } from "../support/cli.ts";
import { LAYOUTS, longLog } from "../support/long-log.ts";
import { repository, scratch, trace, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { failure, success } from "./events.ts";
import { machine } from "./support.ts";

const FIX = "Guard the coupon.";
const HEADLINE = /^TypeError: Cannot read properties of/;
/** As a string, the log would take 36 MB. */
const MEGABYTES = 20;
const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=32" };
const logOf = (...args: Parameters<typeof longLog>) => [...longLog(...args)].join("");

async function taught() {
  const [dev, root] = [await newUser(), repository({ remote: "git@example.com:acme/shop.git" })];
  await dev.teach(trace(), FIX, { project: "example.com/acme/shop" });
  return { ...(await machine(dev)), dev, root };
}

describe("with too little heap to hold a log, the cause in its middle is found by", () => {
  const saved = (log: string) => join(write(scratch(), { "ci.log": log }), "ci.log");

  test.each(LAYOUTS)("explain, in %s", async (layout) => {
    const { stdout } = await runCli(["explain", saved(logOf(MEGABYTES, trace(), layout))], { env: SMALL_HEAP });
    expect(stdout).toMatch(HEADLINE);
  });

  test("explain --jsonl", async () => {
    const stdin = JSON.stringify({ text: logOf(MEGABYTES, trace()) });
    const { stdout } = await runCli(["explain", "--jsonl"], { env: SMALL_HEAP, stdin });
    expect(JSON.parse(stdout).errors[0].headline).toMatch(HEADLINE);
  });

  test("run, which still prints all of it", async () => {
    const [{ root, env }, log] = [await taught(), logOf(MEGABYTES, trace())];
    const args = ["run", "--", "sh", "-c", 'cat "$0"; exit 3', saved(log)];
    const { code, stdout, stderr } = await runCli(args, { cwd: root, env: { ...env, ...SMALL_HEAP } });
    expect([code, stdout === log, stderr]).toEqual([3, true, expect.stringContaining(FIX)]);
  });

  test("memory show", async () => {
    const [{ root, env }, stdin] = [await taught(), logOf(MEGABYTES, trace())];
    const { stdout } = await runCli(["memory", "show"], { cwd: root, env: { ...env, ...SMALL_HEAP }, stdin });
    expect(stdout).toContain(FIX);
  });

  test("the hook", async () => {
    const { hook, root } = await taught();
    expect((await hook(failure(root, logOf(MEGABYTES, trace(), "CRLF")), SMALL_HEAP)).context).toContain(FIX);
  });
});

test("the hook finds it behind a filter too, and is silent on a long payload that is cut short", async () => {
  const { hook, root } = await taught();
  const event = success(root, logOf(2, trace()), { command: "npm test | cat" });
  expect((await hook(event)).context).toContain(FIX);
  expect(await hook(JSON.stringify(event).slice(0, -9))).toEqual({
    context: undefined,
    why: expect.stringContaining("is not a PostToolUse"),
  });
});

test("a payload keeps every field, wherever its pieces end", () => {
  const output = fc.string({ unit: fc.constantFrom(...'an \n\\"u0\x1bé😀'), maxLength: 80, size: "max" });
  fc.assert(
    fc.property(output, fc.integer({ min: 1, max: 60 }), (text, size) => {
      const json = JSON.stringify(failure("/srv/shop", text, { more: [1.5, null, { stdout: text }, text] }));
      const condenser = createCondenser();
      for (let at = 0; at < json.length; at += size) condenser.push(json.slice(at, at + size));
      expect(condenser.text()).toBe(json);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the bridge takes an errorText that is larger than the gateway's body", async () => {
  const { dev, root } = await taught();
  const agent = await bridged(dev.key).agent(root);
  expect((await agent.call("lookup_error", { errorText: logOf(10, trace()) })).fix.text).toBe(FIX);
});

test("a relay keeps the cause of a command's long output, and shows its end", () => {
  const output = new Output();
  for (const piece of [...longLog(2, trace()), "Done.\n"]) output.append(piece);
  expect(output.whole).toContain(trace().trim());
  expect(output.tail(100)).toMatch(/ ms\nDone\.$/);
});
