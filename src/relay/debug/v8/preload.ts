import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { buildEnvironment, type Command } from "../../run/command.ts";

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
