import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { tokensOf } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { developer, isAlive, needsJobTools } from "./support.ts";

const PRICE = `exports.price = function price(sku) {
  const key = "sku:" + sku;
  if (sku > 2) throw new RangeError("unknown article");
  return key;
};
`;

describe("a command as people type it", () => {
  const mocha =
    'const assert = require("assert"), { price } = require("../price");\nit("rejects an unknown article", () => assert.throws(() => price(7)));\nit("prices", () => price(3));\nit("rejects another", () => assert.throws(() => price(9)));';
  test.for([
    ["mocha, between tests that throw on purpose", "npx mocha", { "test/a.js": mocha }],
    [
      "a script that replaces NODE_OPTIONS",
      "npm test",
      {
        "package.json": '{"scripts":{"test":"NODE_OPTIONS=--no-warnings node a.js"}}',
        "a.js": 'require("./price").price(3)',
      },
    ],
    [
      "a worker thread",
      "node a.js",
      { "a.js": 'new (require("worker_threads").Worker)("./b.js")', "b.js": 'require("./price").price(3)' },
    ],
    [
      "a forked child",
      "node a.js",
      {
        "a.js": 'require("child_process").fork("./b.js").on("exit", process.exit)',
        "b.js": 'require("./price").price(3)',
      },
    ],
    [
      "vitest's worker threads",
      "npx vitest run --pool threads --globals",
      { "a.test.mjs": 'import { price } from "./price.js";\ntest("t", () => price(3));' },
    ],
    [
      "a pipeline in another folder",
      "cd sub && node ../a.js 2>&1 | cat",
      { "sub/x": "", "a.js": 'require("./price").price(3)' },
    ],
  ])("%s", async ([, command, files], context) => {
    needsJobTools(context);
    const dev = await developer({ "price.js": PRICE, ...files });
    const { exception } = await dev.probe(command);
    expect(exception).toMatchObject({ type: "RangeError", message: "unknown article" });
    expect(exception.frames[0]).toMatchObject({ file: "price.js", line: 3, locals: { key: "'sku:3'" } });
  });

  test("Node that starts Python is probed in both", async (context) => {
    needs(context, "python3", ["python3", "--version"]);
    const dev = await developer({
      "a.js": 'const n = 20 + 1;\nrequire("child_process").execSync(["python3 b.py", n].join(" "));',
      "b.py": "import sys\ndoubled = int(sys.argv[1]) * 2\nprint(doubled)\n",
    });
    const { probes } = await dev.probe("node a.js", {
      probes: [
        { file: "a.js", line: 2 },
        { file: "b.py", line: 3 },
      ],
    });
    expect(probes.map(({ hits }) => hits[0].locals)).toMatchObject([{ n: "21" }, { doubled: "42" }]);
  });

  test("the debugger changes neither a child's output nor its exit code", async () => {
    const parent = `const seen = new Set();
      for (let i = 0; i < 12; i++) {
        const { status, signal, stderr } = require("child_process").spawnSync(process.execPath, ["b.js", i % 2]);
        seen.add(JSON.stringify([status, signal, String(stderr)]));
      }
      console.log([...seen].join(" "), process.env.DEJABUG_API_KEY);`;
    const dev = await developer({
      "a.js": parent,
      "b.js": "if (+process.argv[2]) process.exit(3); process.exitCode = 3;",
    });
    expect((await dev.probe("node a.js")).output).toBe('[3,null,""] undefined');
  });
});

describe("the exception", () => {
  test("comes with the one that it wraps", async () => {
    const main = 'try {\n  require("./price").price(5);\n} catch (error) {\n  throw new Error("checkout failed");\n}';
    const dev = await developer({ "price.js": PRICE, "a.js": main });
    expect(await dev.probe("node a.js")).toMatchObject({
      exit_code: 1,
      exception: { message: "checkout failed", frames: [{ file: "a.js", line: 4 }] },
      cause: { message: "unknown article", frames: [{ locals: { sku: "5" } }, { file: "a.js" }] },
    });
  });

  test("keeps the place where it began when it is thrown on, or began in Node itself", async () => {
    const main =
      'function load(name) {\n  const path = name + ".cfg";\n  return require("fs").readFileSync(path);\n}\ntry { load("shop") } catch (error) { throw error }';
    const { exception } = await (await developer({ "a.js": main })).probe("node a.js");
    expect(exception.frames[0]).toMatchObject({ line: 3, locals: { path: "'shop.cfg'" } });
  });

  test("is found after thousands that were handled, and a passing run has none", async () => {
    const main =
      'const { price } = require("./price");\nfor (let i = 0; i < 20000; i++) try { price(9) } catch {}\nconst order = { id: 7 };\nif (process.argv[2]) order.lines.at(0);';
    const dev = await developer({ "price.js": PRICE, "a.js": main });
    const { exception, notes } = await dev.probe("node a.js fail");
    expect(exception.frames[0]).toMatchObject({ line: 4, locals: { order: "{id: 7}" } });
    expect(notes.join()).toContain("price.js:3 threw 100 times");
    expect((await dev.probe("node a.js")).exception).toBeUndefined();
  });

  test("has no frame at an await or a callback, so the line to probe is named", async () => {
    const dev = await developer({
      "a.mjs": 'import { readFile } from "node:fs/promises";\nconst name = "shop";\nawait readFile(name);\n',
      "b.js": 'const back = (error) => { console.error(error); process.exit(1) };\nback(new Error("no stock"));\n',
    });
    expect((await dev.probe("node a.mjs")).notes.join()).toContain("names a.mjs:3");
    expect((await dev.probe("node b.js")).notes.join()).toContain("names b.js:2");
  });

  test("is called a guess when the output does not name it", async () => {
    const dev = await developer({
      "price.js": PRICE,
      "a.js": 'try { require("./price").price(4) } catch { process.exit(2) }',
    });
    const { exception, notes } = await dev.probe("node a.js");
    expect(exception.frames[0].locals.sku).toBe("4");
    expect(notes.join()).toContain("does not name this exception");
  });
});

describe("values", () => {
  test("run no getter, trap or iterator, hide secrets, and fit the budget however large", async () => {
    const main = `const ran = () => require("fs").writeFileSync("ran", "");
      class Account { #pin = 7; get balance() { ran() } [Symbol.iterator]() { ran() } toString() { ran() } }
      function f(password, header) {
        const lazy = { get x() { ran() }, account: new Account() };
        const proxied = new Proxy({ inner: { a: 1 } }, { get: ran, ownKeys: ran, getOwnPropertyDescriptor: ran });
        const many = Array.from({ length: 1e6 }, (_, i) => ({ i })), text = "x".repeat(1e6);
        const table = Object.fromEntries(many.slice(0, 1e5).map(({ i }) => ["k" + i, i])), index = new Map(many.entries());
        const loop = { name: "a\\u200bb" }; loop.self = loop;
        return [lazy, proxied, many, text, table, index, loop];
      }
      f("hunter2", { authorization: "Bearer " + "aB3dE5".repeat(40) });`;
    const dev = await developer({ "a.js": main });
    const answer = await dev.send("debug_probe", { command: "node a.js", probes: [{ file: "a.js", line: 9 }] });
    const { locals } = answer.structuredContent.probes[0].hits[0];
    expect(existsSync(join(dev.root, "ran"))).toBe(false);
    expect(locals).toMatchObject({ password: "'[REDACTED]'", header: "{authorization: 'Bearer [REDACTED]'}" });
    expect(locals.lazy).toMatch(/^\{x: \[getter\], account: Account \{/);
    expect(locals.proxied).toContain("inner: {a: 1}");
    expect(locals.many).toMatch(/^\[\{i: 0\}, .*…\+9999\d\d\]$/);
    expect(locals.table).toMatch(/^\{k0: 0, .*…\+999\d\d\}$/);
    expect(locals.index).toMatch(/^Map\(1000000\) \{0: \{i: 0\}/);
    expect(locals.text).toMatch(/^'x+…' \(1000000 chars\)$/);
    expect(locals.loop).toContain("name: 'a\\u{200b}b'");
    expect(tokensOf(answer)).toBeLessThanOrEqual(600);
  });

  const LOOP = "let sum = 0;\nfor (let i = 1; i <= +process.argv[2]; i++) {\n  sum += i;\n}\n";
  test("are those of the first and last hits, with a count and a cap", async () => {
    const dev = await developer({ "a.js": LOOP });
    const probes = [{ file: "a.js", line: 3, expressions: ["i * 2", "nope"] }];
    const [{ count, hits }] = (await dev.probe("node a.js 40", { probes })).probes;
    expect(count).toBe(40);
    expect(hits[0]).toMatchObject({ hit: 1, locals: { i: "1", sum: "0" } });
    expect(hits.at(-1)).toEqual({
      hit: 40,
      locals: { i: "40", sum: "780" },
      expressions: { "i * 2": "80", nope: "<threw ReferenceError: nope is not defined>" },
    });

    const capped = await dev.probe("node a.js 5000000", { probes: [{ file: "a.js", line: 3 }] });
    expect(capped).toMatchObject({
      exit_code: 0,
      probes: [{ count: 500 }],
      notes: [expect.stringContaining("after 500 hits")],
    });
  });

  test("include a hit in the middle at which a steady value changed", async () => {
    const main =
      'const job = { name: "a", phase: "ok" };\nfor (let i = 1; i <= 40; i++) {\n  job.phase = i === 17 ? "stuck" : "ok";\n  Math.abs(i);\n}\n';
    const { probes } = await (await developer({ "a.js": main })).probe("node a.js", {
      probes: [{ file: "a.js", line: 4 }],
    });
    expect(probes[0].hits.map(({ hit }) => hit)).toEqual([1, 2, 3, 4, 5, 17, 38, 39, 40]);
    expect(probes[0].hits[5].changed).toEqual({ i: "17", job: "{phase: 'stuck', …+1}" });
  });

  test("can be picked out by a condition, with two probes on one line", async () => {
    const dev = await developer({ "a.js": LOOP });
    const probes = ["i === 4321", "i % 2500 === 0"].map((condition) => ({ file: "a.js", line: 3, condition }));
    const answer = await dev.probe("node a.js 5000", { probes });
    expect(answer.probes.map(({ hits }) => hits.map(({ locals }) => locals.i))).toEqual([["4321"], ["2500", "5000"]]);
  });
});

test("a probe that did not fire says why", async () => {
  const dev = await developer({
    "a.js":
      "for (let i = 0; i < 3; i++) {\n  Math.abs(i);\n  if (i > 5)\n    console.log(i);\n}\n\n// the end\nMath.abs(1);",
    "unused.js": "console.log(1);",
  });
  const at = (line: number, condition?: string) => ({ file: "a.js", line, condition });
  const { probes, notes } = await dev.probe("node a.js", {
    probes: [{ file: "unused.js", line: 1 }, at(4), at(2, "i > 9"), at(2, "j > 1"), at(2, "i >"), at(6)],
  });
  expect(probes.map(({ why_not }) => why_not)).toEqual([
    "The program exited, and unused.js was never loaded.",
    "The program exited, and line 4 never ran.",
    "Its condition was false 3 times.",
    "Its condition threw 3 times: ReferenceError: j is not defined.",
    expect.stringContaining("is not a JavaScript expression"),
    undefined,
  ]);
  expect(notes).toEqual(["Line 6 of a.js has no code, so line 8 stands in."]);
  expect((await dev.fail("debug_probe", { command: "node a.js", probes: [at(99)] })).message).toContain(
    "ends at line 8",
  );
  expect((await dev.fail("debug_probe", { command: "nodee a.js" })).message).toContain("nodee is not a program");
});

describe("a run that does not end", () => {
  const SPINNER = `const { pid } = require("child_process").spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
    require("fs").writeFileSync("pids", [process.pid, pid].join(" "));
    let tries = 0;
    while (tries >= 0) tries = 5;`;

  test("says where it was at its time limit, and leaves no process", async () => {
    const dev = await developer({ "a.js": SPINNER });
    expect(await dev.probe("node a.js", { timeoutMs: 3_000 })).toMatchObject({
      status: "timed_out",
      running_at: [{ file: "a.js", line: 4, locals: { tries: "5" } }],
    });
    await expect.poll(() => readFileSync(join(dev.root, "pids"), "utf8").split(" ").filter(isAlive)).toEqual([]);
  });

  test("is a server, which gets its trigger and is then stopped", async () => {
    const port = await freePort();
    const server = `require("http").createServer((request, response) => {
      const type = request.headers["content-type"];
      response.writeHead(302, { location: "/again" }).end(request.method);
    }).listen(${port}, "::");`;
    const dev = await developer({ "a.js": server }, { flags: ["--allow-run", "node a.js"] });
    const trigger = { url: `http://localhost:${port}/`, body: "{}" };
    expect(await dev.probe("node a.js", { trigger, probes: [{ file: "a.js", line: 3 }] })).toMatchObject({
      status: "stopped",
      trigger: { status: 302, body: "POST" },
      probes: [{ count: 1, hits: [{ locals: { type: "'application/json'" } }] }],
    });
  });

  test("is a server that crashed before it listened", async () => {
    const dev = await developer({ "a.js": "const config = {};\nconfig.db.url;" });
    expect(await dev.probe("node a.js", { trigger: { url: `http://127.0.0.1:${await freePort()}/` } })).toMatchObject({
      exit_code: 1,
      exception: { type: "TypeError" },
      trigger: { error: expect.stringContaining("never listened") },
    });
  });
});

describe("a file that git ignores", () => {
  const files = {
    ".gitignore": "node_modules\ndist\nlib\nprivate\n__pycache__\n",
    "private/plan.js":
      'exports.read = (limit) => {\n  const customer = "Acme merger";\n  throw new Error("too long");\n};',
    "main.js": 'function count(limit) {\n  return require("./private/plan.js").read(limit);\n}\ncount(3);',
    "private/plan.py": 'def read(limit):\n    customer = "Acme merger"\n    raise ValueError("too long")\n',
    "main.py": "def count(limit):\n    return read(limit)\nfrom private.plan import read\ncount(3)\n",
  };

  test.for([
    ["node main.js", "main.js", "private/plan.js"],
    ["python3 main.py", "main.py", "private/plan.py"],
  ])("shows no frame and takes no probe under %s", async ([command, file, ignored]) => {
    const dev = await developer(files);
    const answer = await dev.probe(command);
    expect(answer.exception.frames[0]).toMatchObject({ file, line: 2, locals: { limit: "3" } });
    expect(JSON.stringify(answer)).not.toContain("Acme");
    await expect(dev.probe(command, { probes: [{ file: ignored, line: 3 }] })).rejects.toThrow("is ignored by git");
  });

  test("is stepped over", async () => {
    const dev = await developer({ ...files, "private/plan.js": 'exports.read = () => {\n  return "Acme".length;\n};' });
    await dev.start("node main.js");
    const places: string[] = [];
    for (let at = await dev.do("step_into"); at.state === "paused"; at = await dev.do("step_into"))
      places.push(`${at.file}:${at.line}`);
    expect(places).toContain("main.js:2");
    expect(places.join()).not.toContain("private");
  });

  test("is debugged if it is in a build folder, or through its source map", async (context) => {
    needsJobTools(context);
    const dev = await developer(
      { ...files, "price.js": PRICE, "dist/price.js": PRICE, "a.js": "require(process.argv[2]).price(3);" },
      { build: ["esbuild", "price.js", "--sourcemap", "--outdir=lib"] },
    );
    for (const [loaded, file] of [
      ["./dist/price.js", "dist/price.js"],
      ["./lib/price.js", "price.js"],
    ]) {
      const { exception, probes } = await dev.probe(`node a.js ${loaded}`, { probes: [{ file, line: 3 }] });
      expect(exception.frames[0]).toMatchObject({ file, line: 3, locals: { key: "'sku:3'" } });
      expect(probes[0].count).toBe(1);
    }
  });
});
