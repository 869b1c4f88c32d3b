import { expect, test } from "vitest";
import { repository, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

test.each([
  ["lookup_error", {}, "errorText is required"],
  ["lookup_error", { errorText: "  \n" }, "errorText is required"],
  ["lookup_error", { errorText: 7 }, "errorText: Invalid input: expected string"],
  ["lookup_error", { errorText: "x", error_text: "x" }, "Unknown argument error_text: the arguments are errorText,"],
  ["debug_error", { errorText: "x", snippetStartLine: 0 }, "snippetStartLine: Too small"],
  [
    "debug_error",
    { errorText: "x", reproCommand: "x".repeat(501) },
    "reproCommand has 501 characters, and the limit is 500",
  ],
  ["report_outcome", { debugLogId: "x", result: "fixed" }, '"worked"|"worked_modified"'],
  ["read_file", { path: "a", startLine: 9, endLine: 3 }, "endLine (3) comes before startLine (9)"],
])("%s with %j names the cause", async (tool, args, cause) => {
  const { content, structuredContent, isError } = await (await newUser()).send(tool, args);
  expect(isError).toBe(true);
  expect(structuredContent.error).toEqual({
    code: "invalid_argument",
    retryable: false,
    message: expect.stringContaining(cause),
  });
  expect(content[0].text).toContain(cause);
});

test("an unknown id is not found, and not worth retrying", async () => {
  const dev = await newUser();
  const { debug_log_id } = await dev.debug(trace());
  for (const debugLogId of ["nonsense", `${debug_log_id.slice(0, -16)}${"0".repeat(16)}`]) {
    expect(await dev.fail("report_outcome", { debugLogId, result: "unused" })).toMatchObject({
      code: "not_found",
      retryable: false,
    });
  }
  expect((await dev.fail("lookup_error", { errorText: "x", project: `prj_${"0".repeat(20)}` })).code).toBe("not_found");
});

test("an empty or null optional argument counts as not given", async () => {
  const dev = await newUser();
  const root = repository();
  await dev.relay(root);
  const empty = {
    codeSnippet: "",
    filePath: "",
    cwd: " ",
    project: "",
    projectRoot: "",
    language: "",
    snippetStartLine: null,
  };
  expect(await dev.debug(trace().replaceAll("/srv/shop", root), empty)).toMatchObject({
    project: "shop",
    local_files_read: ["src/cart.mjs", "main.mjs"],
  });
});

test("a language that is not on the list is read from the error instead", async () => {
  const dev = await newUser();
  expect((await dev.debug(trace(), { language: "cobol" })).error.language).toBe("javascript");
  expect((await dev.debug(trace(), { language: "typescript" })).error.language).toBe("typescript");
});

test("error text past 256 KB keeps its start and its end, and the answer says so", async () => {
  const dev = await newUser();
  const noise = "compiled a module without trouble\n".repeat(60_000);
  await dev.teach(trace(), "the fix");
  for (const text of [`${trace()}\n${noise}`, noise + trace()]) {
    expect(await dev.lookup(text)).toMatchObject({ state: "confirmed", notes: [expect.stringContaining("256 KB")] });
  }
  expect((await dev.debug(noise + trace())).notes).toContainEqual(expect.stringContaining("256 KB"));
});

test("the fullest answer still fits 4,000 tokens, as text and as structure", async () => {
  const dev = await newUser();
  const long = (mark: string) => `${mark}\t"\n`.repeat(1_000);
  for (const mark of "abcde")
    await dev.report(await dev.debug(trace(), { expected: mark }), "failed", { finalFix: long(mark) });
  await dev.teach(trace(), long("f"));

  const codeSnippet = `${'"'.repeat(400)}\n`.repeat(120);
  const { content, structuredContent } = await dev.send("debug_error", { errorText: trace(), codeSnippet });
  expect(content[0].text.length).toBeLessThanOrEqual(16_000);
  expect(JSON.stringify(structuredContent).length).toBeLessThanOrEqual(16_000);
  expect(structuredContent.cut).toContain("fixes.text");
});
