import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { failureOf, repository, SHOP, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const hasPython = !spawnSync("python3", ["--version"]).error;

const numberedLines = (count: number) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1} ${"-".repeat(40)}`).join("\n");

async function connected(files = SHOP) {
  const dev = await newUser();
  const root = repository({ files });
  return { dev, root, relay: await dev.relay(root) };
}

test("a Python traceback is read innermost first, without the library's frames", async ({ skip }) => {
  skip(!hasPython && !process.env.CI, "python3 is not installed");
  const { dev, root, relay } = await connected({
    "app.py": "from shop.prices import load\nload('{')\n",
    "shop/prices.py": "import json\n\ndef load(text):\n    return json.loads(text)\n",
  });
  const answer = await dev.debug(failureOf(root, ["python3", "-B", "app.py"]));
  expect(answer.local_files_read).toEqual(["shop/prices.py", "app.py"]);
  expect(answer.sources[0].code).toContain("> 4|     return json.loads(text)");
  await relay.said("read shop/prices.py, app.py");
});

test("at most three files are read, each around its failing line, with true numbers", async () => {
  const { dev, root } = await connected(
    Object.fromEntries([..."abcd"].map((name) => [`${name}.js`, numberedLines(900)])),
  );
  const answer = await dev.debug(
    `Error: boom\n${[..."abcd"].map((name) => `    at ${name} (${root}/${name}.js:539:1)`).join("\n")}`,
  );
  expect(answer.local_files_read).toEqual(["a.js", "b.js", "c.js"]);
  expect(answer.sources[0]).toMatchObject({
    line: 539,
    start_line: 519,
    end_line: 559,
    code: expect.stringContaining("> 539| line 539"),
  });
});

test("a relative path is looked for in cwd first, and a cwd outside the project is ignored", async () => {
  const { dev } = await connected({ "src/a.ts": "at the root", "web/src/a.ts": "in web" });
  const error = "src/a.ts(1,1): error TS2304: Cannot find name 'x'.";
  expect((await dev.debug(error, { cwd: "web" })).local_files_read).toEqual(["web/src/a.ts"]);
  expect(await dev.debug(error, { cwd: "../.." })).toMatchObject({
    local_files_read: ["src/a.ts"],
    notes: [expect.stringContaining("cwd ignored")],
  });
});

test("filePath is read when the text names no file", async () => {
  const { dev } = await connected();
  const answer = await dev.debug("The total should be 5, but it is NaN.", { filePath: "src/cart.mjs" });
  expect(answer.local_files_read).toEqual(["src/cart.mjs"]);
});

test("a file that could not be read is listed with the reason", async () => {
  const { dev, root } = await connected({ ...SHOP, ".env": "A=1" });
  const answer = await dev.debug(`Error: boom\n    at a (${root}/main.mjs:90:1)`, { filePath: ".env" });
  expect(answer.files_not_read.map(({ reason }) => reason).join()).toMatch(/holds secrets.*ends at line 2/);
});

test("a snippet stands in for every file, at its own line numbers", async () => {
  const { dev, root } = await connected();
  const error = trace().replaceAll("/srv/shop", root);
  const answer = await dev.debug(error, { codeSnippet: "the failing line\nthe next", snippetStartLine: 2 });
  expect(answer).toMatchObject({
    local_files_read: [],
    sources: [{ line: 2, code: "> 2| the failing line\n  3| the next" }],
  });

  const elsewhere = await dev.debug(error, { codeSnippet: "far away", snippetStartLine: 40 });
  expect(elsewhere.notes).toEqual([expect.stringContaining("names line 2, but codeSnippet holds lines 40 to 40")]);
});

test("read_file pages a long file without losing a line, and says what it shortened", async () => {
  const { dev } = await connected({ "long.txt": numberedLines(1_000), "min.js": "x".repeat(50_000), "empty.txt": "" });
  const pages = [];
  for (let startLine = 1; startLine; startLine = pages.at(-1).next_start_line) {
    pages.push(await dev.call("read_file", { path: "long.txt", startLine }));
  }
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.map(({ content }) => content.replace(/^ *\d+\| /gm, "")).join("\n")).toBe(numberedLines(1_000));

  expect(await dev.call("read_file", { path: "long.txt", startLine: 7, endLine: 7 })).toMatchObject({
    start_line: 7,
    end_line: 7,
    total_lines: 1_000,
  });
  expect((await dev.call("read_file", { path: "min.js" })).notes).toEqual([
    expect.stringContaining("too long to show whole: 1"),
  ]);
  expect(await dev.call("read_file", { path: "empty.txt" })).toMatchObject({ content: "", total_lines: 0 });
  expect(await dev.fail("read_file", { path: "../x" })).toMatchObject({ code: "refused", retryable: false });
});

test.each([
  ["a container's path", "/usr/src/app/src/cart.mjs"],
  ["CI's path", "/home/runner/work/shop/shop/src/cart.mjs"],
  ["a Windows path", "D:\\a\\shop\\src\\cart.mjs"],
  ["a path whose folder was renamed in the image", "/srv/cart.mjs"],
])("%s is matched to the project's file, and the answer shows the guess", async (_, path) => {
  const { dev } = await connected();
  const [source] = (await dev.debug(`Error: boom\n    at total (${path}:2:1)`)).sources;
  expect(source).toMatchObject({ path: "src/cart.mjs", line: 2, guessed_from: path.replaceAll("\\", "/") });
});

test("a bare Java name is found by its package", async () => {
  const files = ["billing", "shipping"].map((name) => [`src/main/java/com/acme/${name}/Rate.java`, "class Rate {}"]);
  const { dev } = await connected(Object.fromEntries(files));
  const error =
    'Exception in thread "main" java.lang.ArithmeticException: / by zero\n\tat com.acme.shipping.Rate.of(Rate.java:1)';
  expect((await dev.debug(error)).local_files_read).toEqual(["src/main/java/com/acme/shipping/Rate.java"]);
});

test("a name that fits two files is said to be ambiguous, and cwd or filePath settles it", async () => {
  const { dev } = await connected({ "api/cart_test.go": "package api", "web/cart_test.go": "package web" });
  const error = "--- FAIL: TestTotal (0.00s)\n    cart_test.go:1: got 1, want 2";
  expect(await dev.debug(error)).toMatchObject({
    local_files_read: [],
    files_not_read: [
      {
        path: "cart_test.go",
        reason: expect.stringContaining("ambiguous: it could be api/cart_test.go, web/cart_test.go"),
      },
    ],
  });
  for (const args of [{ cwd: "web" }, { filePath: "web/cart_test.go" }]) {
    expect((await dev.debug(error, args)).sources).toMatchObject([{ path: "web/cart_test.go", line: 1 }]);
  }
});

test("a file that is gone from this checkout is not mistaken for its namesake", async () => {
  const { dev, root } = await connected();
  expect((await dev.debug(`Error: boom\n    at total (${root}/old/cart.mjs:2:1)`)).local_files_read).toEqual([]);
});
