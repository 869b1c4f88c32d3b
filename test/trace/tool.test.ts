import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { developer } from "../debugger/support.ts";
import { runCli } from "../support/cli.ts";
import { failureOf, scratch, write } from "../support/projects.ts";
import { cases, URLS } from "./support.ts";

const COMMAND = "node --test test/a.test.js";
const HEAD = 'const assert = require("node:assert");\nconst { test } = require("node:test");\n';
const FILES = {
  "urls.js": `${URLS}module.exports = { withBase };\n`,
  "test/a.test.js": `${HEAD}const { withBase } = require("../urls.js");\n${cases((actual, expected) => `assert.equal(${actual}, ${expected})`)}`,
};
const CART = {
  "cart.js": `function parse(text) {
  const amount = Number(text);
  return amount;
}
class Cart {
  add(text) {
    this.last = parse(text);
  }
  total() {
    const sum = this.last * 1;
    return { sum: this.last, count: 1 };
  }
}
module.exports = Cart;
`,
  "test/a.test.js": `${HEAD}const Cart = require("../cart.js");
test("total", () => {
  const cart = new Cart();
  cart.add("1,50");
  assert.deepEqual(cart.total(), { sum: 1.5, count: 1 });
});
`,
};
const granted = { flags: ["--allow-run", COMMAND] };

test("records under the run grant, and looks closer after the files have changed", async () => {
  const dev = await developer(FILES, granted);
  const { trace_id: traceId, failure, suspects } = await dev.do("debug_trace", { command: COMMAND });
  expect(failure.test).toBe("a longer word");
  expect(suspects[0]).toMatchObject({ file: "urls.js", line: 11, function: "withBase" });
  write(dev.root, { "urls.js": "" });

  expect(await dev.do("debug_trace", { traceId, function: "withBase" })).toMatchObject({
    failing: [expect.stringContaining("withBase('/admin-dashboard', '/admin') → '/admin-dashboard'")],
    passing: [
      "withBase('/users', '/admin') → '/admin/users'  [adds the prefix]",
      "withBase('/cart', '/admin') → '/admin/cart'  [another page]",
    ],
    only_failing: [expect.stringMatching(/^11: .*is true/), "12: return path;"],
    only_passing: [expect.stringMatching(/^11: .*is false/), "14: return join(prefix, path);"],
  });
  expect((await dev.do("debug_trace", { traceId, function: "urls.js:2" })).function).toMatch(
    /^trimSlash at urls\.js:1/,
  );
  expect((await dev.do("debug_trace", { traceId, call: `#${suspects[0].call}` })).lines).toEqual([
    expect.stringMatching(
      /^10: const prefix = trimSlash\(base\); {2}⇒ #\d+ trimSlash\('\/admin'\) → '\/admin'; prefix = '\/admin'$/,
    ),
    "11: if (path.startsWith(prefix)) {  ⇒ true",
    "12: return path;",
  ]);
});

test("a value is followed through a member to the line that made it", async () => {
  const dev = await developer(CART, granted);
  const { trace_id: traceId, suspects } = await dev.do("debug_trace", { command: COMMAND });
  expect(suspects.find((each) => each.function === "parse").why).toContain("The wrong value NaN first appears");
  for (const origin of ["actual", "NaN"]) {
    const answer = await dev.do("debug_trace", { traceId, origin });
    expect(answer.origin.map((line) => line.replace(/^#\d+ | {2}\[.*/g, ""))).toEqual([
      "Cart.total returns {sum: NaN, count: 1}",
      "Cart.total sets sum = NaN",
      "Cart.add sets this.last = NaN",
      "parse returns NaN",
      "parse sets amount = NaN",
      expect.stringContaining("It was made at cart.js:2"),
    ]);
  }
  expect((await dev.do("debug_trace", { traceId, origin: "text" })).origin.at(-1)).toContain(
    'test/a.test.js:6: cart.add("1,50")',
  );
});

test("what cannot be answered is refused with its cause", async () => {
  const dev = await developer(FILES, granted);
  const { trace_id: traceId } = await dev.do("debug_trace", { command: COMMAND });
  for (const [args, message] of [
    [{ command: "node urls.js" }, "may not run that"],
    [{}, "Pass command"],
    [{ traceId: "gone" }, "no such trace"],
    [{ traceId, call: 1, origin: "path" }, "only one of"],
    [{ traceId, call: 999 }, "no call 999"],
    [{ traceId, function: "withbase" }, "It has withBase"],
    [{ traceId, origin: "nothing" }, "Name a variable"],
  ]) {
    await expect(dev.do("debug_trace", args)).rejects.toThrow(message);
  }
});

test("debug_error has the suspects, with or without the output, and the fix is then verified", async () => {
  const dev = await developer(FILES, granted);
  const unpasted = await dev.do("debug_error", { reproCommand: COMMAND });
  const pasted = await dev.do("debug_error", { errorText: "withBase leaves a path alone", reproCommand: COMMAND });
  for (const { suspects, calls, trace_id } of [unpasted, pasted]) {
    expect(suspects[0]).toMatchObject({ file: "urls.js", line: 11 });
    expect(calls[0]).toContain("withBase('/admin-dashboard', '/admin')");
    expect(await dev.do("debug_trace", { traceId: trace_id })).toMatchObject({ suspects });
  }
  expect(unpasted.error.headline).toContain("/admin-dashboard");

  write(dev.root, { "urls.js": FILES["urls.js"].replace("startsWith(prefix)", 'startsWith(prefix + "/")') });
  await expect(dev.do("debug_error", { reproCommand: COMMAND })).rejects.toThrow("reproCommand passed");
  await expect(dev.do("debug_error", {})).rejects.toThrow("errorText is needed");
  expect(await dev.do("debug_verify", { command: COMMAND, debugLogId: unpasted.debug_log_id })).toMatchObject({
    verdict: "verified",
  });
});

test("a long test is not run again once its grant is withdrawn", async () => {
  const config = join(scratch(), "config.json");
  const long = `${HEAD}const { withBase } = require("../urls.js");
test("long", () => {
  require("node:fs").appendFileSync("runs", "x");
  require("node:fs").writeFileSync(${JSON.stringify(config)}, "{}");
  assert.equal(Array.from({ length: 3000 }, withBase.bind(null, "/a", "/b")), []);
});`;
  const dev = await developer(
    { ...FILES, "test/a.test.js": long },
    { flags: [], env: { DEJABUG_CONFIG_PATH: config } },
  );
  await runCli(["allow", COMMAND], { cwd: dev.root, env: { DEJABUG_CONFIG_PATH: config } });
  const { notes } = await dev.do("debug_trace", { command: COMMAND });
  expect(readFileSync(join(dev.root, "runs"), "utf8")).toBe("x");
  expect(notes).toContainEqual(expect.stringContaining("only in part"));
});

test("a crash is the same error traced as plain, so its fix is verified", async () => {
  const files = {
    "main.js": 'require("./load.js");\n',
    "load.js": "function receive(bins) {\n  bins.north.count += 1;\n}\nreceive({});\n",
  };
  const dev = await developer(files, { flags: ["--allow-run", "node main.js"] });
  const { debug_log_id: debugLogId, error } = await dev.do("debug_error", { reproCommand: "node main.js" });
  expect(await dev.lookup(failureOf(dev.root, ["node", "main.js"]))).toMatchObject({
    signature: error.signature,
    state: "seen",
  });
  write(dev.root, { "load.js": files["load.js"].replace("bins.north.count += 1", "bins.north = 1") });
  expect(await dev.do("debug_verify", { command: "node main.js", debugLogId })).toMatchObject({ verdict: "verified" });
});
