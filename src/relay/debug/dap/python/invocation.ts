import { basename } from "node:path";
import { Failure } from "../../../../core/failure.ts";
import type { Command } from "../../../run/command.ts";
import { findProgramFile, programName, readProgramBytes } from "../../../run/command.ts";
import type { AdapterLaunch } from "../launch.ts";

const INTERPRETER = /^(?:python|pypy)[\d.]*t?$/;
const TEST_RUNNER = /^(?:py\.?test|unittest)(?:-[\d.]+)?$/;
/** `#!/usr/bin/python3 -u`, `#!/usr/bin/env python3`, and the form that pip writes for a path with a space. */
const SHEBANG = /^#! *(?:\/bin\/sh\n'''exec' ["']?([^"'\n]+?)["']? "\$0"|(?:\S*\/env +(?:-S +)?)?(\S+)(.*))/;

/** A Python command, split at the point where debugpy's own arguments are inserted. */
interface Invocation {
  interpreter: string;
  options: string[];
  /** A script, `-m` and a module or `-c` and code, then the arguments. */
  target: string[];
}

export async function isPython(command: Command): Promise<boolean> {
  return /^py\.?test$/.test(programName(command)) || (await resolveInterpreter(command)) !== undefined;
}

export async function parseInvocation(command: Command, launch: AdapterLaunch): Promise<Invocation> {
  const [interpreter = "python3", ...words] = [
    ...((await resolveInterpreter(command)) ?? (await writePytestScript(command, launch))),
  ];
  const options: string[] = [];
  for (let word = words.shift(); word !== undefined && word !== "-"; word = words.shift()) {
    if (word === "--" && words.length > 0) return { interpreter, options, target: words };
    if (!word.startsWith("-")) return { interpreter, options, target: [word, ...words] };
    const [, flags, letter, attached] = /^-([^-cmWX]*)([cmWX])(.*)$/s.exec(word) ?? [];
    if (!letter) {
      options.push(word);
      continue;
    }
    const option = [`-${letter}`, attached || (words.shift() ?? "")];
    if (flags) options.push(`-${flags}`);
    if (letter === "c" || letter === "m") return { interpreter, options, target: [...option, ...words] };
    options.push(...option);
  }
  throw new Failure("invalid_argument", "Give Python something to run: a script, or -m and a module.");
}

export function runsTests({ target: [first = "", second = ""] }: Invocation): boolean {
  return TEST_RUNNER.test(first === "-m" ? second : basename(first)) || second === "test";
}

/** The command with its interpreter in front, or undefined when that is not Python. */
async function resolveInterpreter(command: Command): Promise<string[] | undefined> {
  if (INTERPRETER.test(programName(command))) return command.argv;
  const file = findProgramFile(command);
  const [, quoted, bare, options = ""] =
    (file && SHEBANG.exec((await readProgramBytes(file, 0, 1024)).toString())) || [];
  const interpreter = quoted ?? bare ?? "";
  if (!file || !INTERPRETER.test(basename(interpreter))) return undefined;
  return [interpreter, ...options.split(/\s+/).filter(Boolean), file, ...command.argv.slice(1)];
}

/** pyenv's shims and Windows' launchers name no interpreter, and `-m pytest` would put the folder on sys.path. */
async function writePytestScript({ argv }: Command, launch: AdapterLaunch): Promise<string[]> {
  const script = await launch.write("pytest", "import sys, pytest\nsys.exit(pytest.console_main())\n");
  return [process.platform === "win32" ? "python" : "python3", script, ...argv.slice(1)];
}
