import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildEnvironment, type Command } from "../../run/command.ts";
import { createScratchFolder } from "../../run/scratch-folder.ts";
import type { AgentSettings } from "./agent/settings.ts";

/** The build puts it beside the chunk that holds this module. */
const AGENT = fileURLToPath(new URL("node-agent.cjs", import.meta.url));

/** A script such as `NODE_OPTIONS=--experimental-vm-modules jest` replaces our preload. This `node` puts it back. */
const NODE_SHIM = `#!/bin/sh
case $NODE_OPTIONS in *"$DEJABUG_PRELOAD"*) ;; *) export NODE_OPTIONS="$DEJABUG_PRELOAD $NODE_OPTIONS" ;; esac
own=\${0%/node}; rest=$PATH:; PATH=
while [ -n "$rest" ]; do
  folder=\${rest%%:*}; rest=\${rest#*:}
  [ "$folder" = "$own" ] || PATH=\${PATH:+$PATH:}$folder
done
node=$(command -v node) || { echo "node: command not found" >&2; exit 127; }
PATH=$own:$PATH exec "$node" "$@"
`;

interface InstalledAgent {
  socket: string;
  /** Makes every Node process load the agent. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

/** Writes one run's preload into a folder that only this user can enter. */
export async function installAgent(roots: string[], command: Command): Promise<InstalledAgent> {
  const { path: folder, remove } = await createScratchFolder();
  const socket = process.platform === "win32" ? String.raw`\\.\pipe\dejabug-${randomUUID()}` : join(folder, "socket");
  const [agent, settings] = [AGENT, { roots, socket } satisfies AgentSettings].map((each) => JSON.stringify(each));
  const env = await preloadInNode(folder, command, `require(${agent}).start(${settings}, ${agent});\n`);
  return { socket, env, remove };
}

/** The variables that make every Node process under a command run `code` first. */
export async function preloadInNode(folder: string, command: Command, code: string): Promise<Record<string, string>> {
  const preload = join(folder, "preload.cjs");
  await writeFile(preload, code);
  await mkdir(join(folder, "bin"), { recursive: true });
  await writeFile(join(folder, "bin", "node"), NODE_SHIM, { mode: 0o700 });

  const { NODE_OPTIONS = "", PATH = "" } = buildEnvironment(command);
  const option = `--require ${JSON.stringify(preload)}`;
  const shim: Record<string, string> =
    process.platform === "win32" ? {} : { DEJABUG_PRELOAD: option, PATH: join(folder, "bin") + delimiter + PATH };
  return { NODE_OPTIONS: `${option} ${NODE_OPTIONS}`.trim(), ...shim };
}
