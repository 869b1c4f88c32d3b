import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findConnected } from "../../src/relay/connected/connected.ts";
import { openRoot } from "../../src/relay/root.ts";
import { needs } from "../support/programs.ts";
import { repository, scratch, write } from "../support/projects.ts";

type Files = Record<string, string>;

interface Case {
  /** The change must connect these, and none of `others`. */
  connected: Files;
  others?: Files;
  unchanged?: Files;
  command?: string;
  /** Without it, the command is run. */
  output?: string;
  /** New texts, and undefined for a deleted file. Any other file gains a line. */
  edits?: Record<string, string | undefined>;
  /** Of the files that only `edits` has, those that must be connected. */
  created?: string[];
}

async function check({ connected, others, unchanged, command = "node main.js", output, edits, created = [] }: Case) {
  const files = { ...connected, ...others };
  const cwd = repository({ files: { ...files, ...unchanged } });
  const [program, ...args] = command.split(" ");
  const run = output === undefined ? spawnSync(program, args, { cwd, encoding: "utf8" }) : undefined;
  if (run?.status === 0) throw new Error(`${command} did not fail.`);
  const text = output?.replaceAll("ROOT", cwd) ?? `${run.stdout}${run.stderr}`;
  const afters = {
    ...Object.fromEntries(Object.entries(files).map(([path, was]) => [path, `${was}\nedited`])),
    ...edits,
  };
  const changed = Object.entries(afters).map(([path, after]) => ({ path, before: files[path], after }));

  const found = await findConnected(
    await openRoot(cwd),
    { command: { argv: [program, ...args], cwd, env: {} }, text },
    changed,
  );

  expect([...found].sort(), text).toEqual([...Object.keys(connected), ...created].sort());
}

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, ""]));
const thrownIn = (path: string) => `TypeError: total is not a function\n    at run (ROOT/${path}:1:1)`;
const json = (value: unknown) => JSON.stringify(value, null, 2);

describe("what an error names", () => {
  test("its frames, what they load, and nothing that lies beside them", () =>
    check({
      connected: {
        "main.js": `// require("./pricing");\nrequire("./cart").total();\nconst theme = "theme.css";`,
        "cart/index.js": `const { join } = require("path");\nrequire("fs").readFileSync(join(__dirname, "data", "rates.json"));\nrequire("../tax");`,
        "cart/data/rates.json": "{}",
        "tax.js": "",
      },
      others: empty("pricing.js", "theme.css", "rates.json", "scratch/salaries.json", "query.sql", "admin/index.js"),
    }));

  test("a file that the message misses, but not one of that name elsewhere", () =>
    check({
      connected: { "main.js": `require("fs").readFileSync(["my notes", "md"].join("."));` },
      edits: { "my notes.md": "", "docs/my notes.md": "" },
      created: ["my notes.md"],
    }));

  test("a new module, and one that was deleted from before another", async () => {
    await check({
      connected: { "main.js": `require("./tax");` },
      edits: { "tax.js": "", "b.js": "" },
      created: ["tax.js"],
    });
    await check({
      connected: { "main.js": `require("./tax").rate();`, ...empty("tax.js", "tax/index.js") },
      edits: { "tax.js": undefined },
    });
  });

  test("both names of a file that was renamed to the one that is missed", () =>
    check({
      output: "FileNotFoundError: [Errno 2] No such file or directory: 'ROOT/zone-rates.csv'",
      connected: { "zone_rates.csv": "north,4" },
      others: { "old.csv": "south,2" },
      edits: { "zone_rates.csv": undefined, "old.csv": undefined, "zone-rates.csv": "north,4" },
      created: ["zone-rates.csv"],
    }));

  test("the data and the preloaded modules that the command is given", () =>
    check({
      command: "node -r ./setup main.js contacts.csv",
      connected: {
        "main.js": `const rates = "tarifs d été.json";\nrates();`,
        ...empty("setup.js", "contacts.csv", "tarifs d été.json"),
      },
      others: empty("salaries.csv"),
    }));

  test("a Go test at the top of its module", () =>
    check({
      output: "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\texample.com/shop\t0.002s",
      connected: empty("cart_test.go", "cart.go"),
      others: empty("admin/cart_test.go"),
    }));

  test("the failing test, and not one that passed in the same run", () =>
    check({
      command: "node --test --test-reporter=spec a.test.js b.test.js",
      connected: {
        "a.test.js": `require("./a");\nrequire("node:test")("adds", () => require("assert").equal(1, 2));`,
        "a.js": "",
      },
      others: { "b.test.js": `require("./b");`, "b.js": "" },
    }));

  test("a container's path, but not a dependency's file or a bare namesake", () =>
    check({
      output: `TypeError: x is not a function\n    at a (/app/src/cart.js:1:1)\n    at b (/opt/tool/index.js:1:1)\n    at c (ROOT/node_modules/x/src/tax.js:1:1)`,
      connected: empty("src/cart.js"),
      others: empty("index.js", "src/tax.js"),
    }));

  test("the sources of build output", () =>
    check({
      output: `${thrownIn("dist/report.js")}\n    at ROOT/dist/bundle.js:1:1`,
      connected: empty("src/report.ts", "web/entry.ts"),
      others: empty("src/other.ts"),
      unchanged: { ".gitignore": "dist", "dist/bundle.js.map": json({ sources: ["../web/entry.ts"] }) },
    }));

  test("with no file named, the script behind an npm script", () =>
    check({
      command: "npm run -s check",
      connected: {
        "bin/check.js": `require("../sum");\nconsole.log("totals differ");\nprocess.exit(1);`,
        "sum.js": "",
      },
      others: empty("bin/seed.js"),
      unchanged: {
        "package.json": json({
          scripts: { check: "npm run -s sums", sums: "node bin/check.js", seed: "node bin/seed.js" },
        }),
      },
    }));

  test("no file is read through a link that leads out of the project", async () => {
    const parent = write(scratch(), { "outside.js": `require("./tax");` });
    const cwd = repository({ parent, files: { "main.js": `require("./link");`, "tax.js": "" } });
    symlinkSync(join(parent, "outside.js"), join(cwd, "link.js"));
    const failure = { command: { argv: ["node"], cwd, env: {} }, text: thrownIn("main.js").replace("ROOT", cwd) };
    expect(await findConnected(await openRoot(cwd), failure, [{ path: "tax.js", before: "", after: "1" }])).toEqual(
      new Set(),
    );
  });
});

describe("what code loads", () => {
  test("TypeScript, through aliases, workspace packages and a runner's setup", () =>
    check({
      output: thrownIn("app/cart.test.ts"),
      connected: {
        "app/cart.test.ts": `import { a } from "./a.js";\nexport * from "@app/b";\nawait import("#c");\nimport "@shop/money/round";\nimport View from "./View.vue";\nimport(\`./locales/\${name}.json\`);`,
        "app/View.vue": `<script>\nimport d from "@shop/money";\nimport "./view.css";\n</script>`,
        ...empty("app/a.ts", "app/lib/b/index.tsx", "app/c.ts", "app/locales/fr.json", "app/setup.ts"),
        ...empty("money/src/index.ts", "money/src/parts/round.ts"),
      },
      others: empty("app/view.css", "app/unused.ts", "money/src/parts/floor.ts", "app/tax.test.ts"),
      unchanged: {
        "tsconfig.base.json": `{ // shared\n"compilerOptions": { "paths": { "@app/*": ["app/lib/*"] }, } }`,
        "app/package.json": json({ imports: { "#c": { node: "./c.js" } } }),
        "app/vitest.config.ts": `export default { test: { setupFiles: ["./setup"] } };`,
        "money/package.json": json({
          name: "@shop/money",
          exports: { ".": "./dist/index.js", "./*": "./dist/parts/*.js" },
        }),
      },
    }));

  test("Python", (context) => {
    needs(context, "Python", ["python3", "--version"]);
    return check({
      command: "env PYTHONPATH=src python3 tests/test_cart.py",
      connected: {
        "tests/test_cart.py": "import json\nfrom shop.cart import total\nassert total == 2",
        "src/shop/cart.py": `from . import (\n  tax,  # not unused\n  fees as unused,\n)\nfrom .rules.vat import *\ntotal = "cart.html"`,
        ...empty("conftest.py", "src/shop/__init__.py", "src/shop/tax.py", "src/shop/fees.py"),
        ...empty("src/shop/rules/vat.py", "src/shop/templates/cart.html"),
      },
      others: empty("src/shop/unused.py", "src/shop/json.py", "tests/test_tax.py", "tests/other/conftest.py"),
    });
  });

  test.for<[string, Case]>([
    [
      "Go",
      {
        output:
          "--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: got 1, want 2\nFAIL\nFAIL\texample.com/shop/cart\t0.002s",
        connected: {
          "cart/cart.go": `package cart\nimport (\n\t"fmt"\n\tt "example.com/shop/tax"\n)\n//go:embed rates.json`,
          ...empty("cart/cart_test.go", "cart/rates.json", "tax/vat.go"),
        },
        others: empty("cart/other_test.go", "tax/vat_test.go", "admin/admin.go", "admin/cart_test.go"),
        unchanged: { "go.mod": "module example.com/shop" },
      },
    ],
    [
      "Rust",
      {
        output: "thread 'main' panicked at src/cart.rs:3:5:\nattempt to subtract with overflow",
        connected: {
          "src/cart.rs": "mod lines;\nuse crate::{tax, fees::Fee};\nmod tests {\n    use super::*;\n}",
          ...empty("src/cart/lines.rs", "src/tax.rs", "src/fees/mod.rs"),
        },
        others: empty("src/admin.rs", "tests/tax.rs"),
        unchanged: { "src/main.rs": "mod admin;\nmod cart;" },
      },
    ],
    [
      "C",
      {
        output: "app: src/main.c:7: main: Assertion `total() == 2' failed.",
        connected: {
          "src/main.c": `#include <stdio.h>\n#include "shop/cart.h"`,
          ...empty("include/shop/cart.h", "src/cart.c"),
        },
        others: empty("src/admin.c", "include/shop/admin.h"),
      },
    ],
    [
      "Java",
      {
        output: `Exception in thread "main" java.lang.IllegalStateException: empty\n\tat com.shop.Cart.total(Cart.java:4)`,
        connected: {
          "src/main/java/com/shop/Cart.java": "import com.shop.tax.Rate;\nclass Cart { Line line; }",
          ...empty("src/main/java/com/shop/Line.java", "src/main/java/com/shop/tax/Rate.java"),
        },
        others: empty("src/main/java/com/shop/Admin.java", "src/main/java/com/shop/fees/Rate.java"),
      },
    ],
    [
      "Ruby",
      {
        output: "main.rb:3:in `<main>': undefined method `total' for nil (NoMethodError)",
        connected: {
          "main.rb": `require "shop/cart"\nLineItem.new`,
          ...empty("lib/shop/cart.rb", "app/models/line_item.rb"),
        },
        others: empty("lib/shop/admin.rb"),
      },
    ],
    [
      "PHP",
      {
        output: "PHP Fatal error:  Uncaught Exception: empty in ROOT/index.php:3\nStack trace:\n#0 {main}",
        connected: {
          "index.php": `require __DIR__ . '/inc/db.php';\nuse App\\Cart;`,
          ...empty("inc/db.php", "src/Cart.php"),
        },
        others: empty("src/Admin.php"),
      },
    ],
    [
      "shell",
      {
        command: "sh bin/check.sh",
        connected: { "bin/check.sh": `. "$(dirname "$0")/lib.sh"\n# bin/old.sh\necho wrong; exit 1`, "bin/lib.sh": "" },
        others: empty("bin/old.sh"),
      },
    ],
  ])("%s", ([, example]) => check(example));
});

describe("settings", () => {
  const manifest = { version: "1.0.0", scripts: { test: "node main.js" } };

  test("a version bump and a new script are not connected, even where the code loads the manifest", () =>
    check({
      command: "npm test",
      connected: { "main.js": `require("./package.json").version.total();` },
      others: { "package.json": json(manifest), "package-lock.json": "{}" },
      edits: { "package.json": json({ version: "1.0.1", scripts: { ...manifest.scripts, lint: "eslint main.js" } }) },
    }));

  test("the script that was run is", () =>
    check({
      command: "npm test",
      connected: { "package.json": json(manifest) },
      unchanged: { "main.js": "gc();" },
      edits: { "package.json": json({ ...manifest, scripts: { test: "node --expose-gc main.js" } }) },
    }));

  test("so is the line of a Makefile that starts the failing script, and no other", async () => {
    const example = {
      command: "make report",
      output: `nightly.sh: 2: Syntax error: "(" unexpected`,
      unchanged: empty("nightly.sh"),
    };
    const makefile = { Makefile: "report:\n\tsh nightly.sh" };
    await check({ ...example, connected: makefile, edits: { Makefile: "report:\n\tbash nightly.sh" } });
    await check({ ...example, connected: {}, others: makefile });
  });

  test("so is an option that the error names, in the failing package only", () =>
    check({
      output: "web/view.tsx(1,1): error TS17004: Cannot use JSX unless the '--jsx' flag is provided.",
      connected: empty("web/tsconfig.json"),
      others: empty("api/tsconfig.json", "tsconfig.json"),
      unchanged: empty("web/view.tsx"),
      edits: { "web/tsconfig.json": `"jsx": "preserve"`, "api/tsconfig.json": `"jsx": "preserve"` },
    }));
});

describe("an error from outside the code", () => {
  const main = { "main.js": `require("./cart");\nrequire("left-pad");` };

  test("a missing package connects the manifest that gains it, with its lockfile, and no loaded file", () =>
    check({
      connected: { "package.json": "{}", "package-lock.json": "{}" },
      others: { ...main, ...empty("cart.js", "theme.css", "scratch.js", "Cargo.lock") },
      edits: {
        "package.json": json({ dependencies: { "left-pad": "1" } }),
        "scratch.js": "left-pad",
        "cart.js": "left-padding",
      },
    }));

  test("or the file that stops loading it", () =>
    check({ connected: main, others: empty("cart.js"), edits: { "main.js": `require("./cart");` } }));

  test("a module of the project's own is connected when it is made", (context) => {
    needs(context, "Python", ["python3", "--version"]);
    return check({
      command: "python3 main.py",
      connected: {},
      others: { "main.py": "import tax" },
      edits: { "tax.py": "rate = 1" },
      created: ["tax.py"],
    });
  });

  test("a part that the project's own package lacks is an error in the code", () =>
    check({
      output: `Traceback (most recent call last):\n  File "ROOT/main.py", line 1, in <module>\nModuleNotFoundError: No module named 'formats.tabl'`,
      connected: empty("main.py"),
      unchanged: empty("formats/__init__.py"),
    }));

  test("the search path is connected where the project has the module", () =>
    check({
      output: "ModuleNotFoundError: No module named 'shop'",
      connected: empty("pyproject.toml"),
      others: empty("src/shop/__init__.py"),
      edits: { "pyproject.toml": `pythonpath = ["src"]` },
    }));

  test.for([
    ["Error: connect ECONNREFUSED 127.0.0.1:5433", "port = 5433"],
    ["Error: listen EADDRINUSE: address already in use :::3000", "listen(3000)"],
    ["Error: getaddrinfo ENOTFOUND db.internal", `host = "db.internal"`],
    ["Error: Test timed out in 5000ms.", "timeout: 9000"],
    ["Error: ENOSPC: no space left on device, open '/var/cache/shop'", `cache = "/var/cache/shop"`],
    ["Error: Missing environment variable SHOP_REGION", `process.env.SHOP_REGION ?? "eu"`],
    ["Error: spawn ffmpeg ENOENT", `which("ffmpeg")`],
  ])("%s", ([error, line]) =>
    check({
      output: `${error}\n    at run (ROOT/main.js:1:1)`,
      connected: empty("config.js"),
      others: { "main.js": `require("./config");` },
      edits: { "config.js": line },
    }),
  );
});
