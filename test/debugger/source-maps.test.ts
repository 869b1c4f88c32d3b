import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/projects.ts";
import { developer, needsJobTools } from "./support.ts";

const FILES = {
  "src/rates.ts": `export interface Parcel { grams: number; zone: string }

export function costOf(parcel: Parcel, surcharge: number): number {
  const heavy = [parcel].some((each) => each.grams > 500);
  const lane = parcel.zone + (heavy ? ":heavy" : ":light");
  console.log(lane, heavy, lane.length);
  return lane.length + surcharge;
}
`,
  "src/main.ts": `import { costOf } from "./rates";
for (const grams of [200, 900]) {
  console.log(costOf({ grams, zone: "eu" }, 3));
}
`,
};
const PROBE = {
  probes: [{ file: "src/rates.ts", line: 6, condition: "heavy", expressions: ["lane.length + surcharge"] }],
};
const bundle = (...flags: string[]) => [
  "esbuild",
  "src/main.ts",
  "--bundle",
  "--platform=node",
  "--outfile=dist/main.js",
  ...flags,
];
const tsc = (...flags: string[]) => [
  "tsc",
  "src/main.ts",
  "--outDir",
  "dist",
  "--target",
  "es2022",
  "--module",
  "commonjs",
  "--noCheck",
  ...flags,
];

test.for([
  ["external", tsc("--sourceMap"), "node dist/main.js"],
  ["inline", tsc("--inlineSourceMap"), "node dist/main.js"],
  ["bundled", bundle("--sourcemap"), "node dist/main.js"],
  ["minified", bundle("--sourcemap", "--minify"), "node dist/main.js"],
  ["made in memory", [], "npx tsx src/main.ts"],
])("a map that is %s leads both ways, under the source's names", async ([, build, command], context) => {
  needsJobTools(context);
  const dev = await developer(FILES, { build });
  expect((await dev.probe(command, PROBE)).probes[0].hits).toMatchObject([
    {
      locals: { lane: "'eu:heavy'", parcel: "{grams: 900, zone: 'eu'}" },
      expressions: { "lane.length + surcharge": "11" },
    },
  ]);

  await dev.start(command);
  await dev.do("set_breakpoint", { file: "src/main.ts", line: 3 });
  expect(await dev.do("resume")).toMatchObject({ file: "src/main.ts", line: 3, locals: { grams: "200" } });
  // A minifier may leave a name that is used once out of reach.
  if (!build.includes("--minify"))
    expect((await dev.do("evaluate", { expression: "typeof costOf" })).value).toBe("'function'");
  expect(await dev.do("step_into")).toMatchObject({
    stack: ["#0 costOf src/rates.ts:4", expect.stringContaining("src/main.ts:3")],
    source: expect.stringContaining("parcel: Parcel"),
  });
  expect((await dev.do("get_variables", { path: "parcel.zone" })).variables).toEqual({ zone: "'eu'" });
});

test("without a usable map, a probe says which build lacks one, and why", async (context) => {
  needsJobTools(context);
  const dev = await developer(FILES, { build: bundle("--sourcemap") });
  const whyNot = async () => (await dev.probe("node dist/main.js", PROBE)).probes[0].why_not;
  const script = join(dev.root, "dist/main.js");
  const built = readFileSync(script, "utf8");

  const outside = join(scratch(), "main.js.map");
  renameSync(`${script}.map`, outside);
  expect(await whyNot()).toMatch(/no source map.*dist\/main.js.map does not exist/);
  writeFileSync(`${script}.map`, "{");
  expect(await whyNot()).toContain("source map is not valid");
  const endless = { version: 3, sections: [{ offset: { line: 2e9, column: 0 }, map: { mappings: "AAAA" } }] };
  writeFileSync(`${script}.map`, JSON.stringify(endless));
  expect(await whyNot()).toContain("over two million lines");
  writeFileSync(script, built.replace("=main.js.map", `=${outside}`));
  expect(await whyNot()).toContain("source map is outside the project's folder");
  writeFileSync(script, built.replace("=main.js.map", "=../.env"));
  expect(await whyNot()).toContain("holds secrets");
  writeFileSync(script, built.replace(/\/\/# sourceMappingURL.*/, ""));
  expect(await whyNot()).toBe(
    "src/rates.ts was not loaded. dist/main.js was, with no source map to lead back. Build it with one, or use its own lines.",
  );
});

test("a map saved with a BOM works, and a source edited since the build is pointed out", async (context) => {
  needsJobTools(context);
  const dev = await developer(FILES, { build: bundle("--sourcemap") });
  const map = join(dev.root, "dist/main.js.map");
  writeFileSync(map, `\ufeff${readFileSync(map, "utf8")}`);
  expect(await dev.probe("node dist/main.js", PROBE)).toMatchObject({ probes: [{ count: 1 }] });
  expect((await dev.probe("node dist/main.js", PROBE)).notes).toBeUndefined();
  writeFileSync(join(dev.root, "src/rates.ts"), `// a new line\n${FILES["src/rates.ts"]}`);
  expect((await dev.probe("node dist/main.js", PROBE)).notes.join()).toContain(
    "src/rates.ts has changed since dist/main.js was built",
  );
});
