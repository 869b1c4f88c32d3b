import { delimiter, join } from "node:path";
import { singleQuoted } from "../../../core/text/shell.ts";
import { type Command, environmentOf } from "../../run/command.ts";
import { onPath } from "../../run/programs.ts";

const PROGRAMS = ["python", "python3", "pytest"];

interface Shims {
  /** Executable, by their paths within the tracer's folder. */
  files: Record<string, string>;
  env: Record<string, string>;
}

/** A script such as `PYTHONPATH=src pytest` replaces the path that leads to the tracer. These put it back. */
export function shimsFor(command: Command, folder: string): Shims {
  // Only those that exist, since a script may choose between them with `command -v`.
  const names = PROGRAMS.filter((name) => onPath(name, command).length > 0);
  const isDirect = PROGRAMS.includes(command.argv[0]);
  if (process.platform === "win32" || isDirect || names.length === 0) return { files: {}, env: {} };
  return {
    files: Object.fromEntries(names.map((name) => [`bin/${name}`, shim(name, folder)])),
    env: { PATH: join(folder, "bin") + delimiter + environmentOf(command).PATH },
  };
}

/**
 * It leaves PATH for good. pyenv's own shim runs the next program of its name, and the two would take turns
 * forever.
 */
function shim(name: string, folder: string): string {
  const tracer = singleQuoted(folder);
  return `#!/bin/sh
case $PYTHONPATH: in ${tracer}:*) ;; *) export PYTHONPATH=${tracer}"\${PYTHONPATH:+:$PYTHONPATH}" ;; esac
PATH=$(
  rest=$PATH:
  while [ -n "$rest" ]; do
    [ "\${rest%%:*}/${name}" -ef "$0" ] || printf %s: "\${rest%%:*}"
    rest=\${rest#*:}
  done
)
PATH=\${PATH%:}
exec ${name} "$@"
`;
}
