import { describe, expect, test } from "vitest";
import { needsAll } from "../adapters/dap/support.ts";
import { write } from "../support/projects.ts";
import { developer } from "./support.ts";

const CART = `function total(order) {
  const tax = rate(order.zone);
  const sum = order.lines.reduce((sum, line) => sum + line.cents, 0);
  return sum * tax;
}
function rate(zone) {
  const factor = zone === "eu" ? 2 : 1;
  return factor;
}
const orders = [{ zone: "eu", lines: [{ cents: 5, "unit price": 1 }], get lazy() { throw 1 } }, { zone: "us", lines: [] }];
for (const order of orders) {
  console.log(total(order));
}
`;

test("a pause answers with its reason, source, stack and locals, and any frame or path can be read", async () => {
  const dev = await developer({ "cart.js": CART }, { flags: ["--allow-run", "node cart.js"] });
  expect(await dev.start("node cart.js")).toMatchObject({ state: "paused", reason: "entry", line: 10 });
  const { breakpoint_id } = await dev.do("set_breakpoint", { file: "cart.js", line: 8 });
  expect(await dev.do("resume")).toMatchObject({
    reason: "breakpoint",
    breakpoint_id,
    source: expect.stringContaining(">  8|   return factor;"),
    stack: ["#0 rate cart.js:8", "#1 total cart.js:2", "#2 (anonymous) cart.js:12"],
    locals: { zone: "'eu'", factor: "2" },
  });

  const read = async (path: string) => (await dev.do("get_variables", { frame: 1, path })).variables;
  expect(await read("order.lines[0]")).toEqual({ cents: "5", "unit price": "1" });
  expect(await read('order.lines[0]["unit price"]')).toEqual({ "unit price": "1" });
  const refusal = async (args: object) => (await dev.fail("get_variables", { frame: 1, ...args })).message;
  expect(await refusal({ path: "order.lazy" })).toContain("is a getter");
  expect(await refusal({ path: "order.line" })).toContain("There are: zone, lines, lazy.");
  expect(await refusal({ path: "rate(order)" })).toContain("use evaluate");
  expect(await refusal({ path: "process.env" })).toContain("No variable here is called process");
  expect(await refusal({ frame: 3 })).toContain("from 0 to 2");

  expect(await dev.do("step_out")).toMatchObject({ reason: "step", line: 3, locals: { tax: "2" } });
  expect((await dev.do("remove_breakpoint", { breakpointId: breakpoint_id })).breakpoints).toEqual([]);
  expect(await dev.do("resume")).toMatchObject({ state: "exited", exit_code: 0, output: "10\n0" });
  expect((await dev.fail("step_over", {})).message).toContain("has exited");
});

test("a condition picks the pause, a logpoint does not end a step, and a restart keeps both", async () => {
  const dev = await developer({ "cart.js": CART });
  await dev.start("node cart.js");
  await dev.do("set_breakpoint", { file: "cart.js", line: 2, condition: "order.zone === 'us'" });
  await dev.do("set_breakpoint", { file: "cart.js", line: 8, logMessage: "{zone} pays {factor}" });
  await dev.do("set_breakpoint", { file: "cart.js", line: 4, condition: "summ > 1" });
  expect(await dev.do("resume")).toMatchObject({
    line: 2,
    logs: ["'eu' pays 2"],
    notes: [expect.stringContaining("summ is not defined")],
  });
  expect(await dev.do("step_over")).toMatchObject({ reason: "step", line: 3, logs: ["'us' pays 1"] });
  expect((await dev.do("resume")).not_hit).toEqual([
    {
      breakpoint_id: "bp3",
      at: "cart.js:4",
      why_not: "Its condition threw 2 times: ReferenceError: summ is not defined.",
    },
  ]);

  await dev.do("reset");
  expect(await dev.do("resume")).toMatchObject({ line: 2, breakpoint_id: "bp1" });
});

test("two steps sent together are two steps, and a breakpoint on the first line fires", async () => {
  const dev = await developer({ "a.js": "let n = 1;\nn++;\nn++;\nn++;\n" });
  await dev.start("node a.js");
  await dev.do("set_breakpoint", { file: "a.js", line: 1 });
  expect(await dev.do("resume")).toMatchObject({ reason: "breakpoint", line: 1 });
  const steps = await Promise.all([dev.do("step_over"), dev.do("step_over")]);
  expect(steps.map(({ line, locals }) => [line, locals.n]).sort()).toEqual([
    [2, "1"],
    [3, "2"],
  ]);
});

test("a wait says still running, a pause is not lost, and a busy loop can be interrupted", async () => {
  const main = 'let spins = 0;\nwhile (!require("fs").existsSync("go")) spins++;\ndebugger;\nconsole.log("after");\n';
  const dev = await developer({ "a.js": main });
  await dev.start("node a.js");
  await dev.do("set_breakpoint", { file: "a.js", line: 4 });
  expect(await dev.do("resume", { timeoutMs: 100 })).toMatchObject({
    state: "running",
    notes: [expect.stringContaining("still running")],
    not_hit: [{ why_not: "Line 4 has not run." }],
  });
  expect((await dev.fail("get_variables", {})).message).toContain("is running");
  expect(await dev.do("pause")).toMatchObject({ reason: "pause", line: 2 });

  await dev.do("evaluate", { expression: 'require("fs").writeFileSync("go", "")' });
  await dev.do("continue");
  await expect.poll(async () => (await dev.do("wait_for_pause", { timeoutMs: 0 })).line).toBe(3);
  expect(await dev.do("wait_for_pause")).toMatchObject({ line: 3 });
  expect(await dev.do("resume")).toMatchObject({ line: 4 });
});

test("a loop inside a dependency is interrupted at the line that called it", async () => {
  const dev = await developer({ "a.js": 'const rounds = Infinity;\nrequire("./lib/node_modules/spin")(rounds);\n' });
  write(dev.root, { "lib/node_modules/spin.js": 'module.exports = (n) => { console.log("spinning"); while (n--); };' });
  await dev.start("node a.js");
  await expect.poll(async () => (await dev.do("resume", { timeoutMs: 100 })).output).toBe("spinning");
  expect(await dev.do("pause")).toMatchObject({ reason: "pause", line: 2, locals: { rounds: "Infinity" } });
});

describe("exceptions", () => {
  const CHECK = 'async function check(n) {\n  await 0;\n  if (n) throw new Error("bad " + n);\n}\n';
  test.for([
    ["CommonJS", "a.cjs", "try { JSON.parse('{') } catch {}\nconst n = 2;\nthrow new Error('bad ' + n);", 3],
    ["an ES module", "a.mjs", "try { JSON.parse('{') } catch {}\nconst n = 2;\nthrow new Error('bad ' + n);", 3],
    [
      "a top-level await",
      "a.mjs",
      `${CHECK}try { await check(1) } catch {}\nawait check(3).catch(() => {});\nawait check(2);`,
      3,
    ],
  ])("only the uncaught one pauses %s", async ([, file, text, line]) => {
    const dev = await developer({ [file]: text });
    await dev.start(`node ${file}`);
    expect(await dev.do("resume")).toMatchObject({ reason: "exception", line, locals: { n: "2" } });
  });

  test("all and none are obeyed, and a caught one does not end a step", async () => {
    const main =
      "function risky() {\n  try { null.x } catch {}\n  return 1;\n}\nrisky();\nrisky();\nrisky();\nnull.y;\n";
    const dev = await developer({ "a.mjs": main });
    await dev.start("node a.mjs");
    await dev.do("set_breakpoint", { file: "a.mjs", line: 5 });
    await dev.do("resume");
    expect(await dev.do("step_over")).toMatchObject({ reason: "step", line: 6 });
    await dev.do("set_pause_on_exceptions", { state: "all" });
    expect(await dev.do("resume")).toMatchObject({ reason: "exception", line: 2 });
    await dev.do("set_pause_on_exceptions", { state: "none" });
    expect(await dev.do("resume")).toMatchObject({ state: "exited", exit_code: 1 });
  });
});

test("a secret stays hidden by whichever path it is reached", async () => {
  const main =
    'const hidden = ["hun", "ter2"].join("");\n((passwords, secret) => {\n  debugger;\n})([hidden], { value: hidden, bytes: Buffer.from(hidden) });';
  const dev = await developer({ "a.js": main });
  await dev.start("node a.js");
  await dev.do("resume");
  for (const path of ["passwords", "passwords[0]", "secret", "secret.value", "secret.bytes", "secret.bytes[0]"]) {
    expect(Object.values((await dev.do("get_variables", { path })).variables), path).toEqual([
      expect.stringContaining("[REDACTED]"),
    ]);
  }
});

test("named targets run side by side, up to a cap", async () => {
  const dev = await developer({ "a.js": "const who = process.argv[2];\nconsole.log(who);\n" });
  for (const name of ["api", "web", "jobs", "mail"]) await dev.start(`node a.js ${name}`, { name });
  expect((await dev.fail("reset", { name: "more", target: { command: "node a.js" } })).message).toContain(
    "api, web, jobs, mail",
  );
  expect(await dev.do("step_over", { name: "web" })).toMatchObject({ name: "web", locals: { who: "'web'" } });
  expect(await dev.do("wait_for_pause", { name: "api" })).toMatchObject({ reason: "entry" });
  expect(await dev.do("stop")).toMatchObject({ name: "mail", state: "exited" });
  expect(await dev.do("step_over")).toMatchObject({ name: "jobs" });
  expect((await dev.fail("stop", { name: "mail" })).code).toBe("not_found");
});

test("two processes at one breakpoint are shown in turn", async () => {
  const dev = await developer({
    "a.js": 'for (const id of ["x", "y"]) require("child_process").fork("./b.js", [id]);',
    "b.js": "const id = process.argv[2];\nconsole.log(id);\n",
  });
  await dev.start("node a.js");
  expect(await dev.do("set_breakpoint", { file: "b.js", line: 2 })).toMatchObject({ verified: false });
  const pauses = [await dev.do("resume"), await dev.do("resume")];
  expect(pauses.map(({ locals }) => locals.id).sort()).toEqual(["'x'", "'y'"]);
  expect(await dev.do("resume")).toMatchObject({ state: "exited" });
});

test.for([
  [
    "debugpy",
    "python3 a.py",
    { "a.py": "def double(n):\n    twice = n * 2\n    return twice\n\nfor i in range(5):\n    double(i)\n" },
    "a.py",
    2,
  ],
  [
    "delve",
    "go run .",
    {
      "go.mod": "module m\ngo 1.21\n",
      "a.go":
        "package main\nfunc double(n int) int {\n\ttwice := n * 2\n\treturn twice\n}\nfunc main() {\n\tfor i := 0; i < 5; i++ {\n\t\tdouble(i)\n\t}\n}\n",
    },
    "a.go",
    3,
  ],
])("the same tools drive %s", async ([adapter, command, files, file, line], context) => {
  needsAll(context, adapter);
  const dev = await developer(files);
  expect(await dev.start(command)).toMatchObject({ state: "paused", reason: "entry" });
  await dev.do("set_breakpoint", { file, line, condition: "n == 3" });
  expect(await dev.do("resume")).toMatchObject({ file, line, locals: { n: "3" } });
  expect(await dev.do("step_over")).toMatchObject({ line: line + 1, locals: { twice: "6" } });
  expect((await dev.do("evaluate", { expression: "twice + n" })).value).toBe("9");
  expect(await dev.do("resume")).toMatchObject({ state: "exited", exit_code: 0 });
});
