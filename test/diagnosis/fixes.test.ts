import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyEdits } from "../support/broken-projects.ts";
import { clone, failureOf, git, repository, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const CART =
  "export function total(items) {\n  const sum = items.length;\n  const price = sum * 2;\n  return pirce;\n}\n";
const TYPO = { "main.mjs": 'import { total } from "./src/cart.mjs";\nconsole.log(total([]));\n', "src/cart.mjs": CART };

async function failing(files = TYPO, user = {}) {
  const dev = await newUser(user);
  const root = repository({ files });
  await dev.relay(root);
  return { dev, root, error: failureOf(root) };
}

test("a fix says what it changes, what was checked and how to verify it, and nothing is written", async () => {
  const { dev, root, error } = await failing();
  const answer = await dev.debug(error);
  expect(answer).toMatchObject({
    engine: "rules",
    root_cause: expect.stringContaining("misspelling of price"),
    version: expect.stringMatching(/^\d/),
  });
  expect(answer.fixes).toMatchObject([
    {
      rank: 1,
      confidence: 0.8,
      verification: "checked",
      check: "The edit applies, the result parses, and its imports resolve.",
      edits: [{ file: "src/cart.mjs", old_string: "  return pirce;", new_string: "  return price;" }],
      verify_with: "node --check src/cart.mjs",
    },
  ]);
  expect(git(root, "status", "--porcelain")).toBe("");
  const aimed = await dev.debug(error, { reproCommand: "node main.mjs", expected: "prints 0" });
  expect(aimed.fixes[0]).toMatchObject({ verify_with: "node main.mjs", expected: "prints 0" });
});

test.each([
  ["LF", (text) => text],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["no final line end", (text) => text.trimEnd()],
])("edits and the diff both apply to a file with %s", async (_, saved) => {
  const twice = `${CART}export function again(price) {\n  return pirce;\n}\n`;
  const { dev, root, error } = await failing({ ...TYPO, "src/cart.mjs": saved(twice) });
  const [fix] = (await dev.debug(error)).fixes;
  const patched = write(clone(root), { "fix.patch": fix.unified_diff });
  git(patched, "apply", "fix.patch");
  applyEdits(root, fix.edits);
  for (const folder of [root, patched])
    expect(readFileSync(join(folder, "src/cart.mjs"), "utf8")).toBe(saved(twice.replaceAll("pirce", "price")));
});

test("a fix that held comes first for a teammate, with its diff, checked against their checkout", async () => {
  const team = unique("team");
  const { dev, root, error } = await failing(TYPO, { team });
  await dev.report(await dev.debug(error), "worked");

  const teammate = await newUser({ team });
  await teammate.relay(clone(root));
  expect((await teammate.lookup(error)).fix).toMatchObject({
    text: expect.stringContaining("misspelling"),
    diff: expect.stringContaining("+  return price;"),
  });
  expect(await teammate.debug(error)).toMatchObject({
    engine: "memory",
    fixes: [
      { source: "memory", author: dev.email, verification: "checked", edits: [{ new_string: "  return price;" }] },
    ],
  });
});

test("a fix that failed is not offered again", async () => {
  const { dev, error } = await failing();
  await dev.report(await dev.debug(error), "failed");
  const again = await dev.debug(error, { expected: "again" });
  expect(again.fixes).toEqual([]);
  expect(again.memory.failed_fixes[0].text).toContain("+  return price;");
  expect(again.notes).toContainEqual(expect.stringContaining("did not hold"));
});

test("a fix after which the error kept coming back is not offered again", async () => {
  const { dev, root, error } = await failing();
  const answer = await dev.debug(error);
  applyEdits(root, answer.fixes[0].edits);
  await dev.report(answer, "worked");
  for (const attempt of ["1", "2"])
    await dev.debug(error, { cwd: write(root, { "notes.txt": attempt }), expected: attempt });
  write(root, TYPO);
  expect(await dev.debug(error, { expected: "3" })).toMatchObject({ memory: { state: "anti_pattern" }, fixes: [] });
});

test("a cause that was reported as wrong is not given again", async () => {
  const { dev, error } = await failing();
  await dev.report(await dev.debug(error), "diagnosis_wrong", { actualFix: "Something else." });
  for (const expected of ["again", "and again"]) {
    expect(await dev.debug(error, { expected })).toMatchObject({ root_cause: null, fixes: [{ confidence: 0.3 }] });
  }
});

test("a snippet is edited in its file's numbering, and one without the failing line caps confidence", async () => {
  const dev = await newUser();
  const error = "src/a.ts(44,10): error TS2552: Cannot find name 'pirce'. Did you mean 'price'?";
  const codeSnippet = "const price = 1;\nreturn pirce;\n";
  expect((await dev.debug(error, { codeSnippet, snippetStartLine: 43 })).fixes[0]).toMatchObject({
    verification: "not_checked",
    edits: [{ file: "src/a.ts", old_string: "return pirce;", new_string: "return price;" }],
    unified_diff: expect.stringContaining("@@ -43,2 +43,2 @@"),
  });
  const blind = await dev.debug(error, { codeSnippet: "const other = 1;\n" });
  expect(blind.fixes[0].confidence).toBeLessThanOrEqual(0.4);
  expect(blind.notes.join()).toMatch(/names line 44, but codeSnippet holds lines 1 to 1.*never seen/);
});

test("debug_investigate gives the same analysis, and records nothing", async () => {
  const { dev, error } = await failing();
  const answer = await dev.call("debug_investigate", { error });
  expect(answer).toMatchObject({
    sessionId: expect.stringMatching(/^ses_/),
    error: { type: "ReferenceError", category: "reference", severity: "error", suggestion: "Use price." },
    sourceCode: [{ path: "src/cart.mjs", line: 4 }, { path: "main.mjs" }],
    git: { uncommitted_count: 0 },
    pastSolutions: { state: "unseen" },
    triage: { level: "trivial" },
    fixes: [{ verification: "checked" }],
  });
  expect((await dev.lookup(error)).state).toBe("unseen");
});

test("debug_investigate reads the files that it is given around what the description names", async () => {
  const css = `${"p { margin: 0 }\n".repeat(90)}.nav-bar {\n  position: absolute;\n}\n`;
  const { dev } = await failing({ ...TYPO, "src/site.css": css });
  expect(
    await dev.call("debug_investigate", { error: "the nav bar overlaps the hero section", files: ["src/site.css"] }),
  ).toMatchObject({
    visualHint: { isVisualBug: true },
    triage: { level: "complex" },
    root_cause: null,
    sourceCode: [{ path: "src/site.css", code: expect.stringContaining("91| .nav-bar {") }],
  });
});
