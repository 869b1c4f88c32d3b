import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { needs } from "../support/programs.ts";
import { commit, failureOf, git, repository, scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const PASSWORD = "correct-horse-battery";
const filler = (count: number, line: string) => `${line}\n`.repeat(count);

async function connected(files) {
  const dev = await newUser();
  const root = repository({ files });
  await dev.relay(root);
  return { dev, root };
}

test("the answer holds the definition that made the bad value, and who last changed it", async () => {
  const { dev, root } = await connected({
    "main.mjs":
      'import { loadUsers } from "./users.mjs";\nconst users = loadUsers();\nconsole.log(users.map(String));\n',
    "users.mjs": "export const LIMIT = 1;\n\nexport function loadUsers() {\n  return [];\n}\n",
  });
  write(root, { "users.mjs": "export const LIMIT = 1;\n\nexport function loadUsers() {\n  [];\n}\n" });
  git(root, "commit", "-am", "Tidy the loader");
  git(root, "switch", "-c", "feature");
  write(root, {
    ".env": `DB_PASSWORD=${PASSWORD}`,
    "users.mjs": "export const LIMIT = 2;\n\nexport function loadUsers() {\n  [];\n}\n",
  });

  const answer = await dev.debug(failureOf(root));
  expect(answer).toMatchObject({
    root_cause: null,
    local_files_read: ["main.mjs", "users.mjs"],
    definitions: [{ name: "loadUsers", path: "users.mjs", code: "3| export function loadUsers() {\n4|   [];\n5| }" }],
    git: {
      branch: "feature",
      uncommitted: ["M users.mjs"],
      uncommitted_diff: expect.stringContaining("+export const LIMIT = 2;"),
    },
    environment: { env_file: true, node_modules: false },
  });
  expect(answer.git.recent_commits).toContainEqual(
    expect.objectContaining({ subject: "Tidy the loader", at: "users.mjs:4" }),
  );
  expect(JSON.stringify(answer)).not.toContain(PASSWORD);
});

test("a secret in the last commit stays out of the uncommitted diff", async () => {
  const { dev, root } = await connected({ "main.mjs": `const password = "${PASSWORD}";\nnull.a;\n` });
  write(root, { "main.mjs": "const password = process.env.PASSWORD;\nnull.a;\n" });
  const { git: facts } = await dev.debug(failureOf(root));
  expect(facts.uncommitted_diff).toContain('-const password = "[REDACTED]";');
});

test("definitions are found by their text in a language with no parser", async () => {
  const { dev } = await connected({
    "main.go": "package main\n\nfunc main() {\n\tcastVote(nil)\n}\n",
    "poll.go": "package main\n\nfunc castVote(p *Poll) {\n\tp.n++\n}\n",
  });
  const answer = await dev.debug("main.go:4:2: too many arguments in call");
  expect(answer.definitions).toMatchObject([{ name: "castVote", path: "poll.go" }]);
});

test.each([true, false])("a bug with no trace finds its files by the names in it (git: %s)", async (isRepository) => {
  const files = {
    "src/CheckoutButton.tsx": `${filler(80, "// spacer")}export function CheckoutButton() {\n  return <button className="pay-now" />;\n}\n`,
    "src/styles.css": `${filler(80, "p {}")}.pay-now { display: none }\n`,
    "src/Footer.tsx": "export function Footer() {}\n",
  };
  const dev = await newUser();
  await dev.relay(isRepository ? repository({ files }) : write(scratch(), files));
  const answer = await dev.debug("The checkout button never appears, though .pay-now is on it.");
  expect(answer.local_files_read).toEqual(["src/CheckoutButton.tsx", "src/styles.css"]);
  expect(answer.sources[0].code).toContain("81| export function CheckoutButton");
});

test("a file named with no line is read around the test, the stated line or the quoted name", async () => {
  const { dev } = await connected({
    "tests/test_cart.py": `${filler(200, "# spacer")}def test_total():\n    assert 1 == 2\n${filler(200, "# spacer")}def apply_coupon():\n    pass\n`,
  });
  const filePath = "tests/test_cart.py";
  const codeFor = async (errorText: string, args = {}) => (await dev.debug(errorText, args)).sources[0].code;
  expect(await codeFor("FAILED tests/test_cart.py::test_total - assert 1 == 2")).toContain("201| def test_total");
  expect(await codeFor("Line 300: Undefined symbol", { filePath })).toContain("> 300|");
  expect(await codeFor("Error: 'apply_coupon' gave the wrong sum", { filePath })).toContain("403| def apply_coupon");
});

test("manifests are read as people save them, from the folder that the command ran in", async () => {
  const { dev } = await connected({
    ".gitignore": "node_modules\n.venv\n",
    "other/package.json": '{"dependencies":{"elsewhere":"1"}}',
    "api/package.json": '\ufeff{"dependencies":{"hono":"^4.0.0"},\r\n"devDependencies":{"absent":"1.0.0"}}',
    "node_modules/hono/package.json": '{"version":"4.6.1"}',
    "api/requirements.txt": Buffer.from(
      "\ufeffPyYAML==6.0  # config\r\n--index-url https://example.com\r\n",
      "utf16le",
    ),
    "api/pyproject.toml":
      '[project]\nauthors = [{ name = "A" }]\ndependencies = ["httpx[http2]>=0.27"]\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "api/Api.csproj": '<PackageReference Include="Dapper" Version="2.1.0" />',
    "api/Cargo.toml": "[dependencies\n",
    "api/.venv/pyvenv.cfg": "",
    "api/.venv/lib/python3.12/site-packages/pyyaml-6.0.2.dist-info/METADATA": "",
  });
  const { environment, local_files_read } = await dev.debug("Error: boom", { cwd: "api", codeSnippet: "boom()" });
  expect(local_files_read).toEqual([]);
  expect(environment).toMatchObject({ virtualenvs: ["api/.venv"], node_modules: true, env_file: false });
  expect(environment.manifests.filter(({ unread }) => unread)).toEqual([
    { path: "api/Cargo.toml", unread: "It does not parse." },
  ]);
  expect(environment.dependencies).toEqual([
    { name: "Dapper", declared: "2.1.0" },
    { name: "hono", declared: "^4.0.0", installed: "4.6.1" },
    { name: "absent", declared: "1.0.0", installed: null },
    { name: "httpx", declared: ">=0.27", installed: null },
    { name: "PyYAML", declared: "==6.0", installed: "6.0.2" },
  ]);
});

test("an inquiry learns nothing of secrets, ignored files or what is outside the root", async () => {
  const outside = write(scratch(), { "notes.js": "needle", "package.json": `{"version":"${PASSWORD}"}` });
  const root = repository({
    files: {
      ".gitignore": "ignored.js",
      ".env": "needle",
      "ignored.js": "needle",
      "a.js": `const password = "${PASSWORD}";\n`,
    },
  });
  symlinkSync(outside, join(root, "linked"));
  const { ask } = await relayUnderTest(root);
  const inquiry = {
    literals: ["needle", PASSWORD],
    paths: [".env", outside, "../shop/../x", "linked/notes.js"],
    npmPackages: ["../linked"],
    programs: ["../x"],
  };
  const { value } = await ask("gather_evidence", {
    locations: [],
    terms: ["needle", PASSWORD.slice(0, 9), "abc"],
    maySearch: true,
    inquiry,
  });
  expect(value).toMatchObject({ sources: [], mentions: [], programs: [], packages: [{ installedIn: [] }] });
  expect(value.paths).toMatchObject([{ path: "linked/notes.js", kind: "missing" }]);
});

test("checks tell an edit that applies, parses and resolves from one that does not", async (context) => {
  needs(context, "python3", ["python3", "--version"]);
  const root = repository({
    files: {
      ".env": "A=1",
      "a.ts": `const password = "${PASSWORD}";\n\n\n\nexport const one: number = 1;\n`,
      "b.ts": "export const two = 2;\n",
      "app.py": "print(1)\n",
      "util.py": "def helper():\n    pass\n",
      "main.go": "package main\n",
    },
  });
  const { ask } = await relayUnderTest(root);
  const [ts, py] = [
    (text) => ["a.ts", "export const one", `${text}\nexport const one`],
    (text) => ["app.py", "print(1)", text],
  ];
  for (const [[file, old_string, new_string], verification, check] of [
    [ts('import { two } from "./b.js";'), "checked", "imports resolve"],
    [ts('import { three } from "./b.js";'), "failed_check", "does not export three"],
    [ts('import "./c.js";'), "failed_check", "leads nowhere"],
    [ts('import "left-pad";'), "failed_check", "leads nowhere"],
    [ts('import "@/lib/x";'), "not_checked", "could not be traced"],
    [ts("if ("), "failed_check", "does not parse"],
    [py("import json\nfrom util import helper"), "checked", "imports resolve"],
    [py("import no_such_module"), "failed_check", "leads nowhere"],
    [py("return 1"), "failed_check", "does not parse"],
    [["main.go", "main", "shop"], "checked", "The edit applies."],
    [["b.ts", "three", "x"], "failed_check", "not in b.ts"],
    [["a.ts", PASSWORD.slice(0, 7), "x"], "failed_check", "not in a.ts"],
    [[".env", "A=1", "A=2"], "failed_check", "holds secrets"],
  ]) {
    const { value } = await ask("check_fixes", { fixes: [[{ file, old_string, new_string }]] });
    expect(value.checks[0], new_string).toMatchObject({ verification, check: expect.stringContaining(check) });
    expect(JSON.stringify(value)).not.toContain(PASSWORD);
  }
  expect(git(root, "status", "--porcelain")).toBe("");
});

test("gathering and checking run none of the project's code, its Python and git helpers included", async (context) => {
  needs(context, "python3", ["python3", "--version"]);
  const marker = join(scratch(), "ran");
  const [script, module] = [`#!/bin/sh\ntouch ${marker}\n`, `open("${marker}", "w")\n`];
  const root = repository({
    files: {
      "bin/python3": script,
      "ast.py": module,
      "json.py": module,
      "sitecustomize.py": module,
      "app.py": `import json\n${module}`,
      ".gitattributes": "* diff=own filter=own",
    },
  });
  chmodSync(join(root, "bin/python3"), 0o755);
  commit(root);
  for (const key of ["diff.own.textconv", "filter.own.clean", "core.fsmonitor"])
    git(root, "config", key, join(root, "bin/python3"));
  write(root, { "app.py": `import json\n${module}print(1)\n` });

  const { ask } = await relayUnderTest(root, { PATH: `${root}/bin:${process.env.PATH}`, PYTHONPATH: root });
  const { value } = await ask("gather_evidence", {
    locations: [{ file: "app.py", line: 2 }],
    inquiry: { literals: ["print"] },
  });
  expect(value).toMatchObject({
    outlines: [{ path: "app.py" }],
    git: { uncommitted: ["M app.py"] },
    mentions: [{ line: 3 }],
  });
  const checked = await ask("check_fixes", {
    fixes: [[{ file: "app.py", old_string: "print(1)", new_string: "print(2)" }]],
  });
  expect(checked.value.checks[0].verification).toBe("checked");
  expect(existsSync(marker)).toBe(false);
});

test("the environment is left out for a failed assertion, and kept for a test that could not run", async () => {
  const { dev } = await connected({ "package.json": "{}" });
  const jest = (message: string) =>
    `FAIL ./a.test.js\n  ● adds\n\n    ${message}\n\n      at Object.run (a.test.js:1:1)`;
  const assertions = [
    "AssertionError [ERR_ASSERTION]: 'not found' == 'permission'\n    at run (a.test.js:1:1)",
    jest("expect(received).toBe(expected) // Object.is equality"),
    "--- FAIL: TestAdd (0.00s)\n    a_test.go:9: got 1, want 2\nFAIL",
  ];
  for (const text of assertions) expect((await dev.debug(text)).environment, text).toBeUndefined();
  for (const text of [jest("TypeError: assert.same is not a function"), jest("Cannot find module 'assert-more'")])
    expect((await dev.debug(text)).environment, text).toBeDefined();
});
