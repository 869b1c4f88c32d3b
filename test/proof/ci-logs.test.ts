import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLEAN_ENV, REPOSITORY } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { clone, commit, repository, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { dejabug } from "./support.ts";

const TOOLS = join(REPOSITORY, "test/fixtures/jobs/node_modules");
const IGNORED = { ".gitignore": "node_modules\n__pycache__\n.pytest_cache\n" };
const cart = (sum: string) => `function total(items) {\n  return items.reduce((sum, item) => ${sum}, 0);\n}\n`;
const CHECK = `describe("cart", () => {
  test("is empty at first", () => {
    console.error("Error: the price service is not configured, so list prices are used");
    expect(total([])).toBe(0);
  });
  test("totals its items", () => {
    expect(total([{ price: 100, count: 2 }, { price: 50, count: 1 }])).toBe(250);
  });
});
`;
const JAVASCRIPT = { bug: "sum + item.price", fix: "sum + item.price * item.count", other: "sum + item.count" };

// On the laptop each is run as people type it, and in CI with other flags and colours.
const RUNNERS = {
  vitest: {
    ...JAVASCRIPT,
    source: (sum: string) => ({ "src/cart.js": `export ${cart(sum)}` }),
    files: {
      "package.json": '{ "type": "module" }',
      "test/cart.test.js": `import { describe, expect, test } from "vitest";\nimport { total } from "../src/cart.js";\n${CHECK}`,
    },
    command: ["node", join(TOOLS, "vitest/vitest.mjs"), "run"],
    inCi: ["--reporter=verbose", "--reporter=github-actions"],
  },
  jest: {
    ...JAVASCRIPT,
    source: (sum: string) => ({ "src/cart.js": `${cart(sum)}module.exports = { total };\n` }),
    files: { "package.json": "{}", "test/cart.test.js": `const { total } = require("../src/cart.js");\n${CHECK}` },
    command: ["node", join(TOOLS, "jest/bin/jest.js")],
    inCi: ["--ci", "--verbose", "--colors"],
  },
  pytest: {
    bug: "price",
    fix: "price * count",
    other: "count + 0",
    source: (sum: string) => ({ "cart.py": `def total(items):\n    return sum(${sum} for price, count in items)\n` }),
    files: {
      "test_cart.py": `from cart import total\n\n\ndef test_totals_its_items():\n    assert total([(100, 2), (50, 1)]) == 250\n`,
    },
    command: ["python3", "-B", "-m", "pytest"],
    inCi: ["-q", "--tb=short", "--color=yes"],
  },
};

/** As `gh run view --log` prints a job, in which an earlier step has an error that it tolerates. */
function asCiLog(command: string, output: string) {
  const steps = {
    "Set up job": ["Current runner version: '2.330.0'", "Complete job name: test"],
    "Restore the cache": [
      "##[group]Run ./restore-cache.sh || echo 'Error: going on without a cache'",
      "./restore-cache.sh || echo 'Error: going on without a cache'",
      "##[endgroup]",
      "Error: connect ECONNREFUSED 10.1.0.7:6379",
      "    at connect (/home/runner/work/shop/shop/scripts/cache.js:14:11)",
    ],
    Test: [
      `##[group]Run ${command}`,
      command,
      "##[endgroup]",
      ...output.replaceAll("\x1b", "^[").split("\n"),
      "##[error]Process completed with exit code 1.",
    ],
    "Complete job": ["Cleaning up orphan processes"],
  };
  return Object.entries(steps)
    .flatMap(([step, lines]) => lines.map((line) => `test\t${step}\t2026-11-03T09:14:07.1234567Z ${line}`))
    .join("\n");
}

test.for(Object.entries(RUNNERS))(
  "a %s failure that was fixed in one clone is found from a CI log of another, and another bug in that test is not",
  async ([name, { source, files, command, inCi, bug, fix, other }], context) => {
    needs(context, name, [...command.filter((word) => word !== "run"), "--version"]);
    const team = unique("team");
    const [dev, teammate] = [await newUser({ team }), await newUser({ team })];
    const origin = repository({ files: { ...IGNORED, ...files, ...source(bug) } });
    const checkOut = () => {
      const root = clone(origin, "shop");
      symlinkSync(TOOLS, join(root, "node_modules"));
      return root;
    };

    const laptop = checkOut();
    expect(await dejabug(dev, laptop, ["run", "--", ...command])).toMatchObject({ code: 1 });
    write(laptop, source(fix));
    expect((await dejabug(dev, laptop, ["run", "--", ...command])).stderr).toContain("Learned the fix");

    const runner = checkOut();
    const lookUpCiLog = () => {
      const env = { ...CLEAN_ENV, CI: "true", FORCE_COLOR: "1", NO_COLOR: undefined };
      const { stdout } = spawnSync("sh", ["-c", '"$@" 2>&1', "sh", ...command, ...inCi], {
        cwd: runner,
        env,
        encoding: "utf8",
      });
      const output = stdout.replaceAll(runner, "/home/runner/work/shop/shop");
      return teammate.lookup(asCiLog(`${name} ${inCi.join(" ")}`, output), { project: "shop" });
    };
    expect(await lookUpCiLog()).toMatchObject({
      state: "confirmed",
      fix: { evidence: "observed", author: dev.email, diff: expect.stringContaining(fix) },
    });

    commit(write(runner, source(other)));
    const another = await lookUpCiLog();
    expect(another).toMatchObject({ state: "unseen", similar: [{ state: "confirmed" }] });
    expect(another.fix).toBeUndefined();
  },
);
