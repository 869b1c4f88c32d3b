import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { needs } from "../support/programs.ts";
import { repository, write } from "../support/projects.ts";
import { eventually, serving } from "./serving.ts";
import { webProject } from "./web-tools.ts";

const thenStay = (command: string) => ["sh", "-c", `${command}; exec sleep 120`];
const COLOURED = { env: { FORCE_COLOR: "1", NO_COLOR: undefined, CARGO_TERM_COLOR: "always" } };

function expectOwnTexts(errors: { text: string; signature: string }[]) {
  for (const { text, signature } of errors) expect(recognise(text).errors[0].signature).toBe(signature);
}

test("Vite's errors come with their file and line, and its address is found", async (context) => {
  const root = webProject(context, {
    "index.html": "<h1>Shop</h1>",
    "src/typed.ts": "export const a = 1;\nconst b: = 3;\n",
    "src/imports.js": '\n\nimport "./nope.js";\n',
  });
  const server = await serving(root, ["npm", "run", "dev"], COLOURED);
  const url = await eventually(async () => new URL((await server.status()).served.url));
  expect(await (await fetch(url)).text()).toContain("<h1>Shop</h1>");
  await server.errors();

  for (const file of ["typed.ts", "imports.js"]) await fetch(new URL(`src/${file}`, url));
  expectOwnTexts(await server.errors("build src/typed.ts:2", "build src/imports.js:3"));
  expect((await server.status()).tail).not.toContain("[3");
});

test.for([[""], ["--pretty"]])("each error of tsc --watch %s is an entry", async ([flag], context) => {
  const root = webProject(context, {
    "tsconfig.json": '{"compilerOptions":{"noEmit":true,"types":[],"lib":["es5"]},"include":["src"]}',
    "src/a.ts": 'export const n: number = "x";\n\nmissing();\n',
  });
  const server = await serving(root, ["sh", "-c", `node_modules/.bin/tsc --watch ${flag}`]);
  await server.errors("build src/a.ts:1", "build src/a.ts:3");
  await server.relay.said("Watching for file changes");

  write(root, { "src/a.ts": 'export const n = "x";\n\n\nmissing();\n' });
  const errors = await server.errors("build src/a.ts:1", "build src/a.ts:4");
  expect(errors[0]).toMatchObject({ headline: "TS2304: Cannot find name 'missing'.", count: 2 });
  expectOwnTexts(errors);
});

test("webpack's errors are read", async (context) => {
  const root = webProject(context, {
    "src/index.js": 'import "./a.js";\nimport "./nope.js";\n',
    "src/a.js": "\n\nconst b = ;\n",
  });
  const server = await serving(root, thenStay("node_modules/.bin/webpack --mode development"), COLOURED);
  expectOwnTexts(await server.errors("build src/a.js:3", "build src/index.js:2"));
});

test("ESLint's errors are read, and its warnings are not errors", async (context) => {
  const root = webProject(context, {
    "eslint.config.js":
      'export default [{ rules: { "no-undef": "error", "no-debugger": "error", "no-var": "warn" } }];\n',
    "src/a.js": "var a = 1;\nmissing(a);\ndebugger;\n",
  });
  const server = await serving(root, thenStay("node_modules/.bin/eslint src"), COLOURED);
  expectOwnTexts(await server.errors("build src/a.js:2", "build src/a.js:3"));
});

test("cargo's errors are found in the crate's folder, and a panic is no build error", async (context) => {
  needs(context, "cargo", ["cargo", "--version"]);
  const root = repository({
    files: {
      ".gitignore": "target\n",
      "app/Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
      "app/src/main.rs": 'fn main() {\n    let unused = 1;\n    let n: u32 = "x";\n}\n',
      "app/next.txt": 'fn main() {\n    panic!("no stock");\n}\n',
    },
  });
  const command = thenStay("cd app; cargo run --offline; cat next.txt > src/main.rs; cargo run --offline");
  const server = await serving(root, command, COLOURED);
  expectOwnTexts(await server.errors("build app/src/main.rs:3", "error app/src/main.rs:2"));
});

test("a crash is an error, and ordinary lines that mention errors are not", async () => {
  const root = repository();
  const chatter = "GET /api/errors 200\\nGET /favicon.ico 404 not found\\nFound 0 errors.\\n3 passed, 0 failed\\n";
  const server = await serving(root, thenStay(`printf '${chatter}'; sleep 1; node main.mjs`));
  const [error] = await server.errors("error src/cart.mjs:2");
  expect(error.headline).toMatch(/^TypeError: Cannot read properties of undefined/);
  expectOwnTexts([error]);
});
