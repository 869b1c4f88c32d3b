import { stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { singleQuote } from "../../../../core/text/shell.ts";
import { buildEnvironment, type Command, findOnPath } from "../../../run/command.ts";
import { readToolOutput } from "../../../run/processes.ts";
import { GDB_HELPER, writeHelper } from "../helper.ts";
import type { AdapterLaunch } from "../launch.ts";
import { Connection } from "../protocol/connection.ts";
import { FATAL_SIGNALS } from "./crash.ts";

/** What gdb knows the program as. */
export const PROGRAM_LINK = "program";

const CHECK = ["-nx", "-batch", "-ex", "python import gdb.dap; print(gdb.VERSION)"];
/**
 * gdb's versions, by file and change time, since one may be upgraded while the relay runs. NaN if it has no adapter.
 */
const versions = new Map<string, number>();

/** The first along PATH that has the adapter, which came with version 14 and needs Python. */
export async function findGdb(command: Command): Promise<{ file: string; version: number } | undefined> {
  if (process.platform !== "linux") return undefined;
  const checked = new Map<string, number>();
  for (const file of findOnPath("gdb", command)) {
    const key = `${file} ${(await stat(file)).ctimeMs}`;
    const version = versions.get(key) ?? Number(/\d+/.exec(await readToolOutput(file, CHECK))?.[0]);
    // A timeout on a busy machine looks like a failed check, so failures are cached only once another gdb has passed.
    checked.set(key, version);
    if (Number.isNaN(version)) continue;
    for (const entry of checked) versions.set(...entry);
    return { file, version };
  }
  return undefined;
}

/**
 * gdb pastes the program's name, folder and arguments into commands and into a shell line, and mixes its own
 * output with the program's. So it sees only names of ours, and a wrapper starts the program on descriptor 3.
 */
export async function startGdb(file: string, program: Command, launch: AdapterLaunch): Promise<Connection> {
  const { folder } = launch;
  const { SHELL } = buildEnvironment(program);
  const script = [
    SHELL === undefined ? "unset SHELL" : `SHELL=${singleQuote(SHELL)}`,
    "unset LINES COLUMNS",
    `cd ${singleQuote(program.cwd)} && exec ${program.argv.map(singleQuote).join(" ")} >&3 2>&3 3>&-`,
  ];
  await launch.write("run.sh", script.join("\n"));
  await launch.write("helper.py", await writeHelper(launch, GDB_HELPER, Object.keys(FATAL_SIGNALS)));
  await symlink(program.argv[0], join(folder, PROGRAM_LINK));
  const options = ["-nx", "-q", "-i=dap", "-ix", "helper.py", "-iex", "set exec-wrapper /bin/sh run.sh", PROGRAM_LINK];
  const { child } = await launch.start({
    argv: ["/bin/sh", "-c", 'exec "$@" 3>&2 2>gdb.log', "sh", file, ...options],
    cwd: folder,
    env: { ...program.env, SHELL: "/bin/sh" },
  });
  launch.output.follow(child.stderr);
  return new Connection("gdb", child.stdout, child.stdin);
}
