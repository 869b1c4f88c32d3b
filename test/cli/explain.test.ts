import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { failureOf, repository, scratch, trace, write } from "../support/projects.ts";

const explain = (stdin: string | Uint8Array, ...args: string[]) => runCli(["explain", ...args], { stdin });
const json = async (stdin: string | Uint8Array, ...args: string[]) =>
  JSON.parse((await explain(stdin, "--json", ...args)).stdout);

test("it shows what counted, what did not, and why", async () => {
  const { stdout } = await explain(trace(), "--root", "/srv/shop");
  expect(stdout).toMatch(
    /^TypeError: Cannot read.*signature +v2:.*at +src\/cart\.mjs:2.*Counted.*function +total.*Left out.*line +2\n +\(lines move/s,
  );
});

test("a real log has one signature, however it was saved", async () => {
  const root = repository();
  const log = failureOf(root);
  const windows = log.replaceAll("\n", "\r\n");
  const saved = [
    `\ufeff${windows}`,
    JSON.stringify(log),
    JSON.stringify(windows).slice(1, -1),
    JSON.stringify({ exitCode: 1, stdout: "", stderr: log }, null, 2),
    `It fails like this:\n\n\`\`\`console\n$ node main.mjs\n${log}\`\`\`\n\nAny idea?`,
  ];
  const { signature, locations } = await json(log, "--root", root);
  expect(locations[0]).toEqual({ file: "src/cart.mjs", line: 2 });
  for (const answer of await Promise.all(saved.map((form) => json(form, "--root", root)))) {
    expect(answer).toMatchObject({ signature, locations });
  }
});

test("with the project at hand, a container's path becomes its file, and the signature stays", async () => {
  const [bare, rooted] = [await json(trace()), await json(trace(), "--root", repository())];
  expect([bare.locations[0].file, rooted.locations[0].file]).toEqual(["/srv/shop/src/cart.mjs", "src/cart.mjs"]);
  expect(rooted.signature).toBe(bare.signature);
});

test("--jsonl answers line for line, and names a bad one", async () => {
  const secret = `${trace()}\u2028postgres://app:${"hunter2".repeat(2)}@db`;
  const lines = [
    JSON.stringify({ text: trace(), root: "/srv/shop" }),
    "{oops",
    "",
    JSON.stringify({ text: secret, id: 3 }),
  ];
  const { code, stdout, stderr } = await explain(`\ufeff${lines.join("\r\n")}`, "--jsonl");
  const [first, bad, last, ...rest] = stdout.trimEnd().split("\n").map(JSON.parse);

  expect(first).toMatchObject({
    locations: [
      { file: "src/cart.mjs", line: 2 },
      { file: "main.mjs", line: 2 },
    ],
    errors: [{ type: "TypeError" }],
  });
  expect([code, stderr, bad.error.message, rest]).toEqual([
    1,
    expect.stringContaining("Line 2"),
    expect.stringContaining("Line 2"),
    [],
  ]);
  expect(last.redacted).toContain("app:[REDACTED]@db");
});

test("it reads a file, and says why it cannot", async () => {
  const folder = write(scratch(), { "ci.log": trace() });
  expect(await json("", join(folder, "ci.log"))).toEqual(await json(trace()));
  for (const path of [folder, join(folder, "none.log")])
    expect(await explain("", path)).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot be read") });
});

test("with no input it says how to give some", async () => {
  expect(await explain("\n")).toMatchObject({ code: 1, stderr: expect.stringContaining("| dejabug explain") });
});

test("it marks a weak signature, and says what the text lacks", async () => {
  const summary = "Test Suites: 1 failed, 3 passed, 4 total\nTests:       1 failed, 20 passed, 21 total\n";
  const { stdout } = await explain([summary, trace()].map((text) => JSON.stringify({ text })).join("\n"), "--jsonl");
  const [weak, strong] = stdout.trimEnd().split("\n").map(JSON.parse);
  expect([weak.weak, strong.weak]).toEqual([true, undefined]);
  expect((await explain(summary)).stdout).toContain(`weak       ${weak.errors[0].weakness}`);
});

test("a log that PowerShell saved as UTF-16 gets the same signature", async () => {
  const saved = await explain(Buffer.from(`\ufeff${trace()}`, "utf16le"), "--json");
  expect(JSON.parse(saved.stdout)).toEqual(JSON.parse((await explain(trace(), "--json")).stdout));
});
