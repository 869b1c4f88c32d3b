// Makes one executable, for this system, of the Node that runs this script and dist/dejabug.tgz.
// Usage: npm run build:binary [-- FOLDER]

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { common, root } from "./build/common.mjs";
import { makeExecutable } from "./build/executable.mjs";

/** From Node's own folder: as nodejs.org lays it out for Unix and for Windows, and as Linux packages do. */
const NODE_LICENCES = ["../LICENSE", "LICENSE", "../share/doc/nodejs/LICENSE"];

const release = resolve(process.argv[2] ?? `${root}release`);
const output = join(release, process.platform === "win32" ? "dejabug.exe" : "dejabug");

mkdirSync(release, { recursive: true });
// Beside the output, so that a rename can replace an executable that is running.
const work = mkdtempSync(join(release, ".work-"));
try {
  const tarball = readFileSync(`${root}dist/dejabug.tgz`);
  execFileSync("tar", ["-xzf", "-"], { cwd: work, input: tarball });
  const assets = filesUnder(join(work, "package"));
  await buildLauncher(join(work, "launcher.cjs"), tarball, assets);
  renameSync(await makeExecutable(work, { main: "launcher.cjs", assets }), output);
  copyLicences(assets);
} finally {
  rmSync(work, { recursive: true, force: true });
}
console.error(`Built ${output} (${Math.round(statSync(output).size / 1e6)} MB).`);

function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true }).map((name) => [name, join(folder, name)]);
  return Object.fromEntries(entries.filter(([, path]) => statSync(path).isFile()));
}

function buildLauncher(outfile, tarball, assets) {
  const embedded = {
    hash: createHash("sha256").update(tarball).digest("hex").slice(0, 16),
    entry: JSON.parse(readFileSync(assets["package.json"], "utf8")).bin.dejabug,
    sizes: Object.fromEntries(Object.entries(assets).map(([name, path]) => [name, statSync(path).size])),
  };
  return build({
    ...common,
    entryPoints: ["src/host/binary/main.ts"],
    outfile,
    format: "cjs",
    platform: "node",
    target: "node20",
    define: { EMBEDDED: JSON.stringify(embedded) },
  });
}

/** Anyone who distributes the executable must include these licences. */
function copyLicences(assets) {
  for (const name of ["LICENSE", "THIRD-PARTY-NOTICES"]) copyFileSync(assets[name], join(release, name));
  const node = NODE_LICENCES.map((path) => join(dirname(process.execPath), path)).find(existsSync);
  if (node) copyFileSync(node, join(release, "NODE-LICENSE"));
  else console.error("Node's licence was not found. Add it before you distribute the executable.");
}
