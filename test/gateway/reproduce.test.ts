import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { clone, commit, failureOf, repository, SHOP, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const COUNTED = `import { appendFileSync } from "node:fs";\nappendFileSync("runs", "x");\n${SHOP["main.mjs"]}`;
const REPRO = { reproCommand: "node main.mjs" };

async function shop(flags: string[]) {
  const dev = await newUser();
  const root = repository();
  const errorText = failureOf(root);
  const mark = unique("value");
  commit(
    write(root, {
      "main.mjs": COUNTED.replace("sum: 5", `sum: 5, mark: [..."${[...mark].reverse().join("")}"].reverse().join("")`),
    }),
  );
  await dev.relay(root, {}, flags);
  return {
    dev,
    root,
    errorText,
    mark,
    runs: () => (existsSync(join(root, "runs")) ? readFileSync(join(root, "runs")).length : 0),
  };
}

test("debug_error runs a granted reproCommand once for a double send, and stores no value", async () => {
  const { dev, errorText, mark, runs } = await shop(["--allow-run", "node main.mjs"]);
  const answers = [
    ...(await Promise.all([dev.debug(errorText, REPRO), dev.debug(errorText, REPRO)])),
    await dev.debug(errorText, REPRO),
  ];
  for (const { values } of answers) {
    expect(values.exception.frames[0]).toMatchObject({
      file: "src/cart.mjs",
      locals: { order: `{sum: 5, mark: '${mark}'}` },
    });
  }
  expect(answers[0].suspects[0]).toEqual({
    file: "src/cart.mjs",
    line: 2,
    function: "total",
    why: "The error is thrown here.",
  });
  expect(runs()).toBe(1);

  const files = readdirSync(inject("gateway").dataDir, { recursive: true, withFileTypes: true });
  const stored = files
    .filter((file) => /\.sqlite|\.log$/.test(file.name))
    .map((file) => join(file.parentPath, file.name));
  const holding = (text: string) => stored.filter((path) => existsSync(path) && readFileSync(path).includes(text));
  expect(holding(answers[0].debug_log_id)).not.toEqual([]);
  expect(holding(mark)).toEqual([]);
});

test("without the grant it runs nothing, and says what would allow it", async () => {
  const { dev, errorText, runs } = await shop(["--allow-run", "npm test"]);
  const answer = await dev.debug(errorText, REPRO);
  expect(answer.values).toBeUndefined();
  expect(answer.sources).not.toEqual([]);
  expect(answer.notes.join()).toContain("dejabug relay --allow-run 'node main.mjs'");
  expect(runs()).toBe(0);
});

test("a run that could mean two checkouts is refused", async () => {
  const { dev, root, runs } = await shop(["--allow-all"]);
  await dev.relay(clone(root, "shop"), {}, ["--allow-all"]);
  expect(await dev.fail("debug_probe", { command: "node main.mjs" })).toMatchObject({ code: "ambiguous_checkout" });
  expect((await dev.debug("TypeError: x is not a function", REPRO)).notes.join()).toContain("several checkouts");
  expect(runs()).toBe(0);
  await dev.call("debug_probe", { command: "node main.mjs", projectRoot: root });
  expect(runs()).toBe(1);
});
