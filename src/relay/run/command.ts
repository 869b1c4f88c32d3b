import { accessSync, constants, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";

/** A command that the grants have allowed. It is run as it stands, with no shell. */
export interface Command {
  argv: [string, ...string[]];
  /** Absolute, and inside the root. */
  cwd: string;
  /** Added to the relay's own environment. */
  env: Record<string, string>;
  /** Names to remove from that environment. */
  unset?: string[] | undefined;
}

/** The environment that a command starts with. DEJABUG_* settings are left out, since one of them is the user's key. */
export function buildEnvironment({ env, unset = [] }: Pick<Command, "env" | "unset">): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("DEJABUG_"));
  return Object.fromEntries([...inherited, ...Object.entries(env)].filter(([name]) => !unset.includes(name)));
}

const SUFFIX = process.platform === "win32" ? ".exe" : "";

/** The name of the command's program, without its folder. */
export function programName({ argv }: Command): string {
  return basename(argv[0]).replace(/\.exe$/i, "");
}

/** The folders on the command's PATH. Relative ones are left out, or a project could supply its own debugger. */
export function listPathFolders(command: Pick<Command, "env">): string[] {
  const { PATH, Path } = buildEnvironment(command);
  return [...new Set((PATH ?? Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder)))];
}

/** Every program of this name along the command's PATH, in order. */
export function findOnPath(name: string, command: Pick<Command, "env">): string[] {
  return listPathFolders(command)
    .map((folder) => join(folder, name + SUFFIX))
    .filter(isExecutable);
}

export function hasFolder(program: string): boolean {
  return basename(program) !== program;
}

/** The file that the command would run. */
export function findProgramFile(command: Command): string | undefined {
  const [program] = command.argv;
  return hasFolder(program) ? resolve(command.cwd, program) : findOnPath(programName(command), command)[0];
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Reads part of an executable file. The result is short at the end of the file, and empty for any other file. */
export async function readProgramBytes(program: string, position: number, length: number): Promise<Buffer> {
  const file = isExecutable(program) ? await open(program).catch(() => undefined) : undefined;
  if (!file) return Buffer.alloc(0);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
