import { readdir, readFile, writeFile } from "node:fs/promises";
import { transform } from "esbuild";
import { outputs, root } from "./common.mjs";
import { noticesFor } from "./notices.mjs";
import { tarball } from "./tarball.mjs";

/** What runs or is imported only after `requireFullPackage()`. Each is an entry point or a lazy import. */
const FULL_PACKAGE_ONLY = [
  "src/host/gateway.ts",
  "src/host/database/main.ts",
  "src/host/database/migrate.ts",
  "src/cli/demo-scenario.ts",
];
const PACKAGE_SHARE = 0.8;

/** Packs the CLI that has just been built, less what hosts a gateway, as dist/dejabug.tgz. Returns its bytes. */
export async function buildSlimPackage() {
  if (!outputs.has("dist/cli.js")) throw new Error("The CLI must be built with the plugins in common.mjs.");
  const paths = await listNeededFiles();
  const bytes = tarball({
    ...Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await minify(path)]))),
    "package.json": await buildManifest(),
    LICENSE: await readFile(`${root}LICENSE`),
    "THIRD-PARTY-NOTICES": noticesFor(paths.flatMap((path) => Object.keys(outputs.get(path)?.inputs ?? {}))),
  });
  await writeFile(`${root}dist/dejabug.tgz`, bytes);
  return bytes;
}

/** Starts from each file that nothing imports, so that a new entry point needs no mention here. */
async function listNeededFiles() {
  const built = (await readdir(`${root}dist`)).map((name) => `dist/${name}`);
  const listImports = (path) => outputs.get(path)?.imports.flatMap((each) => (each.external ? [] : each.path)) ?? [];
  const isWanted = (path) => !FULL_PACKAGE_ONLY.includes(outputs.get(path)?.entryPoint);
  const imported = new Set(built.flatMap(listImports));
  const needed = new Set(built.filter((path) => !imported.has(path) && isWanted(path)));
  for (const path of needed) for (const next of listImports(path).filter(isWanted)) needed.add(next);
  return [...needed];
}

/** Our own code keeps its names and has short lines, so a stack trace can still be read. */
async function minify(path) {
  const content = await readFile(root + path);
  if (!/\.[cm]?js$/.test(path)) return content;
  const options = isMostlyPackages(path) ? { minify: true } : { minifyWhitespace: true };
  return (await transform(content, { ...options, lineLimit: 1000 })).code;
}

function isMostlyPackages(path) {
  const { inputs = {}, bytes = 0 } = outputs.get(path) ?? {};
  const packages = Object.entries(inputs).filter(([source]) => source.includes("node_modules/"));
  return packages.reduce((sum, [, { bytesInOutput }]) => sum + bytesInOutput, 0) > PACKAGE_SHARE * bytes;
}

async function buildManifest() {
  const full = JSON.parse(await readFile(`${root}package.json`, "utf8"));
  const kept = ["name", "version", "description", "license", "private", "type", "engines", "bin", "exports"];
  return `${JSON.stringify(Object.fromEntries(kept.map((key) => [key, full[key]])), null, 2)}\n`;
}
