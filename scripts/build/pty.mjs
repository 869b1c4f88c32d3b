import { copyFile } from "node:fs/promises";
import { outputs, root } from "./common.mjs";

const SYSTEMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];

/** Copies node-pty's addon for every system, since all of them install the same tarball, which has no dependencies. */
export async function copyPtyAddons() {
  for (const system of SYSTEMS) {
    const [from, to] = [`node_modules/node-pty/prebuilds/${system}/pty.node`, `dist/pty-${system}.node`];
    await copyFile(root + from, root + to);
    // Puts its licence among the notices.
    outputs.set(to, { imports: [], inputs: { [from]: {} } });
  }
}
