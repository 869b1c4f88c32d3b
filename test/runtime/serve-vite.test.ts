import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { printable } from "../../src/core/text/printable.ts";
import { newPage } from "../accounts/support/chromium.ts";
import { ask } from "./proxied.ts";
import { eventually, serving } from "./serving.ts";
import { webProject } from "./web-tools.ts";

const pageOf = (script: string) => `<body><script type="module" src="/src/${script}"></script></body>`;

test("with --no-proxy the plugin's stacks are mapped, and nothing is forwarded", async (context) => {
  const root = webProject(context, {
    "index.html": pageOf("main.ts"),
    "src/main.ts": 'type A = 1;\n\ninterface B {\n  a: A;\n}\nthrow new Error("No window");\n',
    "vite.config.js": `console.log("inbox", process.env.DEJABUG_PAGE_PORT);
export default { cacheDir: ".vite", plugins: [import(process.env.DEJABUG_VITE_PLUGIN).then((m) => m.default())] };`,
  });
  const page = await newPage(context);
  const server = await serving(root, ["npm", "run", "dev"], { flags: ["--no-proxy"] });
  const printed = (pattern: RegExp) => eventually(() => pattern.exec(printable(server.relay.printed.stdout))[1]);
  await page.goto(await printed(/Local: +(\S+\/)/));
  await eventually(async () =>
    expect((await server.drain({ after: 0, sources: ["browser"] })).events).toContainEqual(
      expect.objectContaining({ kind: "load" }),
    ),
  );
  const [error] = (await server.drain({ after: 0, sources: ["browser"] })).events;
  expect(error).toMatchObject({ kind: "error", file: "src/main.ts", line: 6 });
  expect((await ask(`http://127.0.0.1:${await printed(/inbox (\d+)/)}/`)).status).toBe(404);
});

test("each syntax error is one entry, however Vite's terminal and overlay report it", async (context) => {
  const root = webProject(context, {
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`${name}.html`, pageOf(`${name}.ts`)])),
    "src/a.ts": "export const a = 1;\nconst b: = 3;\n",
    "src/b.ts": 'let text = "abc;\n',
    "src/c.ts": "\n\nconst c = 1, c = 2;\nlet d, d;\n",
  });
  const server = await serving(root, ["npm", "run", "dev"]);
  const url = await eventually(async () => new URL((await server.status()).served.url));
  const page = await newPage(context);
  for (const name of ["a", "b", "c"]) {
    await page.goto(new URL(`${name}.html`, url).href);
    await eventually(async () =>
      expect((await server.drain({ after: 0, sources: ["browser"] })).events).toContainEqual(
        expect.objectContaining({ kind: "build", file: `src/${name}.ts` }),
      ),
    );
  }
  const built = (await server.status()).errors.filter(({ kind }) => kind !== "request");
  expect(built.map(({ file, line, headline }) => `${file}:${line} ${headline}`).sort()).toEqual([
    "src/a.ts:2 Unexpected token",
    "src/b.ts:1 Unterminated string",
    "src/c.ts:3 Identifier `c` has already been declared",
    "src/c.ts:4 Identifier `d` has already been declared",
  ]);
  for (const { text, signature } of built) expect(recognise(text).errors[0].signature).toBe(signature);
});
