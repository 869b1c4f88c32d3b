import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";
import { needs } from "../support/programs.ts";
import { SHOP, write } from "../support/projects.ts";
import { callsOf, cases, PYTHON, project, trace, URLS } from "./support.ts";

const HEAD = 'const assert = require("node:assert");\nconst { test } = require("node:test");\n';
const needsPython = (context) => needs(context, "pytest", [PYTHON, "-c", "import pytest"]);

test("a script that throws, printed for a person", async () => {
  const { stdout } = await runCli(["trace", "--", "node", "main.mjs"], { cwd: project(SHOP) });
  expect(stdout).toContain(
    "Failed: TypeError: Cannot read properties of undefined (reading 'amount')\n  src/cart.mjs:2  return order.sum",
  );
  expect(stdout).toContain("Calls\n  #1 total({sum: 5}) threw TypeError");
  expect(stdout).toMatch(
    /Suspects\n {2}1\. total {2}src\/cart\.mjs:2 {2}#1\n.*\n +order = \{sum: 5\}\n +The error is thrown here/,
  );
  expect(stdout).not.toMatch(/\$dj|__dejabug/);
});

test("calls are followed across await, a timer and a worker thread", async () => {
  const root = project({
    "price.js": `const { Worker } = require("node:worker_threads");
const { once } = require("node:events");
function round(value) { return Math.floor(value); }
async function rate() { return (await once(new Worker(__dirname + "/worker.js"), "message"))[0]; }
exports.price = async function price(net) {
  const factor = await rate();
  return new Promise((resolve) => setTimeout(function later() { resolve(round(net * factor)); }, 1));
};`,
    "worker.js":
      'function lookUp(country) { return 1.19; }\nrequire("node:worker_threads").parentPort.postMessage(lookUp("de"));\n',
    "test/a.test.js": `${HEAD}test("price", async () => {\n  assert.equal(await require("../price.js").price(10), 12);\n});\n`,
  });
  const { calls } = await trace(root, "node --test test/a.test.js");
  expect(calls.map((line) => line.replace(/#\d+ /, ""))).toEqual([
    "price(10) → Promise",
    "  rate() → 1.19",
    expect.stringMatching(/^ {2}Promise callback in price/),
    "    later() → undefined  [called back]",
    "      round(11.899999999999999) → 11",
    "lookUp('de') → 1.19  [in another thread or process]",
  ]);
});

test("Python's calls are followed across await and into a thread, and a value object is printed", async (context) => {
  needsPython(context);
  const root = project({
    "main.py": `import asyncio
from dataclasses import dataclass


@dataclass(frozen=True)
class Money:
    cents: int


def rate(country):
    return None


async def gross(net):
    factor = await asyncio.to_thread(rate, "de")
    return net.cents * factor


asyncio.run(gross(Money(250)))
`,
  });
  const answer = await trace(root, `${PYTHON} main.py`);
  expect(callsOf(answer)).toEqual([
    expect.stringMatching(/^gross\(Money\(cents=250\)\) threw TypeError/),
    "rate('de') → None",
  ]);
  expect(answer.failure).toMatchObject({ file: "main.py", line: 16 });
});

test("an assertion that the code under test catches is still the failure", async () => {
  const root = project({
    "serve.js":
      "exports.host = (url) => url.split(':')[0];\nexports.serve = (handler) => { try { handler(); return 200; } catch { return report(); } };\nfunction report() { return 500; }\n",
    "test/a.test.js": `${HEAD}const { host, serve } = require("../serve.js");\ntest("host", () => {\n  const status = serve(() => {\n    assert.equal(host("[::1]:80"), "[::1]");\n  });\n  if (status !== 200) throw new Error("not 200");\n});\n`,
  });
  const { failure, suspects } = await trace(root, "node --test test/a.test.js");
  expect(failure).toMatchObject({ line: 6, actual: "'['" });
  expect(suspects.map((each) => each.function)).toEqual(["host", "serve"]);
});

test.for([
  [
    "node",
    "server.js",
    (port) =>
      `function warm() {}\nfunction total(id) { return {}[id].sum; }\nwarm();\nrequire("node:http").createServer(function handle(request, response) {\n  try { response.end(total(request.url)); } catch { response.writeHead(500).end("failed"); }\n}).listen(${port}, "127.0.0.1");\n`,
  ],
  [
    PYTHON,
    "server.py",
    (port) =>
      `from http.server import *\ndef total(id): return {}[id]\ndef warm(): pass\nclass Handler(BaseHTTPRequestHandler):\n    def do_GET(self):\n        try: total(self.path)\n        except KeyError: self.send_error(500)\nwarm()\nHTTPServer(("127.0.0.1", ${port}), Handler).serve_forever()\n`,
  ],
] as const)("a request to a server shows only its own calls (%#)", async ([program, file, source], context) => {
  if (program === PYTHON) needsPython(context);
  const port = await freePort();
  const answer = await trace(project({ [file]: source(port) }), `${program} ${file}`, [
    "--request",
    `http://127.0.0.1:${port}/7`,
  ]);
  expect(answer).toMatchObject({ status: "stopped", trigger: { status: 500 }, failure: { file, line: 2 } });
  expect(answer.suspects[0]).toMatchObject({ function: "total", values: { id: "'/7'" } });
  expect(callsOf(answer).join()).not.toContain("warm");
});

test.for([
  ["node", "main.js", "function drain(left) {\n  while (left !== 0) left -= 2;\n}\ndrain(7);\n"],
  [PYTHON, "main.py", "def drain(left):\n    while left != 0: left -= 2\ndrain(7)\n"],
])("a loop that never ends is found where it is (%#)", async ([program, file, source], context) => {
  if (program === PYTHON) needsPython(context);
  const answer = await trace(project({ [file]: source }), `${program} ${file}`, ["--timeout", "3"]);
  expect(answer).toMatchObject({ status: "timed_out", failure: { error: "It ran out of time.", line: 2 } });
  expect(callsOf(answer)).toEqual(["drain(7), which had not returned"]);
});

test.for([
  [
    "node",
    "main.js",
    'function price(n) { if (n === 9999999) throw new Error("no price"); return n; }\nfunction sum() { for (let n = 0; ; n++) price(n); }\nprocess.on("exit", () => require("node:fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));\nsum();\n',
  ],
  [
    PYTHON,
    "main.py",
    'def price(n):\n    if n == 9999999: raise ValueError("no price")\ndef total():\n    for n in range(10**7): price(n)\nimport atexit, resource\natexit.register(lambda: print(resource.getrusage(0).ru_maxrss, file=open("peak", "w"), flush=True))\ntotal()\n',
  ],
])(
  "ten million calls stay within 200 MB, and the last is shown (%#)",
  { timeout: 180_000 },
  async ([program, file, source], context) => {
    if (program === PYTHON) needsPython(context);
    const root = project({ [file]: source });
    const answer = await trace(root, `${program} ${file}`);
    expect(callsOf(answer)).toContainEqual(expect.stringMatching(/^price\(9999999\) threw .*one of 10000000 calls/));
    expect(Number(readFileSync(join(root, "peak"), "utf8"))).toBeLessThan(200 * 1024);
  },
);

test("a test that is too long to record among the others is run again, alone", async (context) => {
  needsPython(context);
  const root = project({
    "shop.py":
      "def price(n):\n    return n\n\n\ndef total(count):\n    return sum(price(n) for n in range(count))\n\n\ndef tax(net):\n    return net // 5\n",
    "test_shop.py":
      'from shop import *\n\n\ndef test_short():\n    open("runs", "a").write("short ")\n\n\ndef test_long():\n    open("runs", "a").write("long ")\n    assert total(200_000)\n    assert tax(12) == 2.4\n',
  });
  const answer = await trace(root, `${PYTHON} -m pytest`);
  expect(callsOf(answer)).toEqual(["tax(12) → 2"]);
  expect(readFileSync(join(root, "runs"), "utf8")).toBe("short long long ");
});

test("a function with uncommitted changes says so", async () => {
  const source = `${URLS}module.exports = { withBase };\n`;
  const tests = `${HEAD}const { withBase } = require("../urls.js");\n${cases((actual, expected) => `assert.equal(${actual}, ${expected})`)}`;
  const root = project({ "urls.js": source, "test/a.test.js": tests });
  write(root, { "urls.js": source.replace("text.slice(0, -1) : text", "text : text.slice(0, -1)") });
  const { suspects, other_failures } = await trace(root, "node --test test/a.test.js");
  expect(suspects.find((each) => each.function === "trimSlash")).toMatchObject({
    line: 2,
    why: expect.stringContaining("uncommitted"),
  });
  expect(other_failures).toEqual(["a longer word", "another page"]);
});

const SECRETS = {
  password: "plum-tree-44",
  short: "pl9m!",
  number: "73920184",
  token: "a8Kq2mZ7xP4wLn9Rt3Vb",
  member: "walnut-heron",
  url: "s3cr3tw0rd",
  long: "Zq".repeat(500),
};

test("a secret stays hidden under every name that it is given", async () => {
  const root = project({
    "login.js": `const pass = (text) => text;
exports.logIn = (password, passwd, dbPassword, token, secrets, url, privateKey, apiKey) => {
  pass(passwd), pass(dbPassword), pass(token), pass(secrets.db), pass(url), pass("k=" + privateKey), pass(apiKey);
  throw new Error("refused " + pass(password + "!"));
};`,
    "main.js": `const all = JSON.parse(process.env.GIVEN);
require("./login.js").logIn(all.password, all.short, +all.number, all.token, { db: all.member }, "https://ada:" + all.url + "@example.com", all.long, Buffer.from("in-a-buffer"));`,
  });
  const env = { GIVEN: JSON.stringify(SECRETS) };
  const views = [[], ["--call", "1"], ["--function", "pass"], ["--origin", "text"]];
  const text = JSON.stringify(await Promise.all(views.map((flags) => trace(root, "node main.js", flags, env))));
  expect(text).toContain("pass(");
  for (const secret of [...Object.values(SECRETS), "in-a-buffer"]) expect(text).not.toContain(secret.slice(0, 12));
  const guess = ["trace", "--origin", `https://ada:${SECRETS.url}@example.com`, "--", "node", "main.js"];
  expect((await runCli(guess, { cwd: root, env })).stderr).toContain("The trace has no");
});

test("a minified file, and recordings that the program has spoiled, are still answered", async () => {
  const functions = Array.from(
    { length: 1500 },
    (_, n) => `function step${n}(value){if(value>${n}){return value-1}return value+1}`,
  );
  const calls = functions.map((_, n) => `step${n}(1);`).join("");
  const spoil = `const { symlinkSync, writeFileSync } = require("node:fs");
const folder = require("node:path").dirname(JSON.parse(process.env.NODE_OPTIONS.replace("--require ", "")));
symlinkSync("nowhere", folder + "/unit-1-0-1.json");
writeFileSync(folder + "/unit-1-0-2.json", "{");
writeFileSync(folder + "/passed-1.jsonl", JSON.stringify({ name: "a", coverage: { f: Array(300000).fill(1) }, calls: [] }));
require("./min.js")();`;
  const root = project({
    "min.js": `${functions.join("")}module.exports=function all(){${calls}throw new Error("end")}`,
    "main.js": spoil,
  });
  expect((await trace(root, "node main.js")).suspects[0].function).toBe("all");
});

test("a program in another language, and one that is not there", async () => {
  const root = project({ "fail.sh": "echo 'error: no luck' >&2; exit 3\n" });
  expect(await trace(root, "sh fail.sh")).toMatchObject({
    exit_code: 3,
    failure: { error: expect.stringContaining("no luck") },
    suspects: [],
    notes: [expect.stringContaining("No call of the project's own")],
  });
  const { code, stderr } = await runCli(["trace", "--", "no-such-program"], { cwd: root });
  expect([code, stderr]).toEqual([1, expect.stringContaining("no-such-program is not a program")]);
});

test("a call's lines: a statement of several lines is one, a loop shows each round, and a Response its headers", async () => {
  const root = project({
    "main.js": `function reply(names) {
  const isMany =
    names.length > 0 &&
    names.length > 1;
  const response = new Response(null, { status: 204 });
  for (const name of names) {
    response.headers.set(name, "1");
  }
  return response;
}
reply(["a", "b"]);`,
  });
  const { call, lines } = await trace(root, "node main.js", ["--call", "1"]);
  expect(call).toContain("→ Response {status: 204, headers: Headers {a: '1', b: '1'}}");
  expect(lines.map((line) => line.replace(/: .*?( {2}⇒|$)/, ""))).toEqual([
    "2 isMany = true",
    "5 response = Response {status: 204, headers: Headers {}}",
    "6 name = 'a'",
    "7",
    "6 name = 'b'",
    "7",
    "9",
  ]);
});

test("an error that a handler throws again is blamed on where it was first thrown", async (context) => {
  needsPython(context);
  const root = project({
    "page.py": `def parse(text):
    if text.nodes:
        return 1


def report(error):
    raise error


def render(text):
    try:
        return parse(text)
    except Exception as error:
        report(error)
`,
    "test_page.py":
      'import pytest\nfrom page import *\n\n\ndef test_invalid():\n    with pytest.raises(ValueError):\n        render("x")\n',
  });
  const { failure, suspects } = await trace(root, `${PYTHON} -m pytest`);
  expect(failure.line).toBe(7);
  expect(suspects[0]).toMatchObject({ function: "parse", line: 2, why: expect.stringContaining("thrown here") });
  const { lines } = await trace(root, `${PYTHON} -m pytest`, ["--call", String(suspects[0].call)]);
  expect(lines).toEqual(["2: if text.nodes:  ⇒ threw"]);
});

test("a function in a file that git ignores is left out", async () => {
  const root = project({
    ".gitignore": "node_modules\nprivate\n",
    "private/plan.js":
      'exports.readPlan = function readPlan() {\n  const customer = "Acme merger";\n  return customer.length;\n};\n',
    "main.js": 'function count() {\n  return require("./private/plan.js").readPlan();\n}\ncount();\n',
  });
  const answers = await Promise.all([[], ["--call", "1"]].map((flags) => trace(root, "node main.js", flags)));
  expect(callsOf(answers[0])).toEqual(["count() → 11"]);
  expect(JSON.stringify(answers)).not.toContain("Acme");
});
