// The steps of https://nodejs.org/api/single-executable-applications.html

import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject } from "postject";

const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** Makes a copy of this Node, in `folder`, that runs the script `main` and carries `assets`. Returns its path. */
export async function makeExecutable(folder, { main, assets }) {
  if (!readFileSync(process.execPath).includes(FUSE)) {
    throw new Error(`${process.execPath} cannot become a single executable. Build with a Node from nodejs.org.`);
  }
  const run = (file, ...args) => execFileSync(file, args, { cwd: folder, stdio: "pipe" });

  const config = { main, assets, output: "sea.blob", disableExperimentalSEAWarning: true };
  writeFileSync(join(folder, "sea.json"), JSON.stringify(config));
  run(process.execPath, "--experimental-sea-config", "sea.json");

  const executable = join(folder, "executable");
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  if (process.platform === "darwin") run("codesign", "--remove-signature", executable);
  if (process.platform === "win32") {
    try {
      run("signtool", "remove", "/s", executable);
    } catch {
      console.error("signtool did not remove Node's signature. The executable runs, but cannot be signed again.");
    }
  }
  await inject(executable, "NODE_SEA_BLOB", readFileSync(join(folder, config.output)), {
    sentinelFuse: FUSE,
    machoSegmentName: "NODE_SEA",
  });
  // Apple silicon runs nothing unsigned. "-" is a signature with no identity.
  if (process.platform === "darwin") run("codesign", "--sign", "-", executable);
  return executable;
}
