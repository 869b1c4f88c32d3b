import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, symlink } from "node:fs/promises";
import type { Socket } from "node:net";
import { basename, delimiter, dirname, join } from "node:path";
import * as z from "zod";
import { Failure, getErrorMessage } from "../../../../core/failure.ts";
import { parseJson } from "../../../../core/json.ts";
import {
  buildEnvironment,
  type Command,
  findOnPath,
  findProgramFile,
  programName,
  readProgramBytes,
} from "../../../run/command.ts";
import type { ExceptionMode } from "../../debuggee.ts";
import { type Adapter, type AdapterLaunch, type Dialect, readPort } from "../adapter.ts";
import { DEBUGPY_HELPER, writeHelper } from "../helper.ts";
import { Anything, Connection, Evaluated, ExceptionInfo, initialize } from "../protocol.ts";
import { createScriptedReader } from "../values/readers.ts";
import { activateVirtualenv } from "../virtualenv.ts";
import locateDebugpy from "./locate_debugpy.py";

const HELPER = `__import__("sys").modules["${DEBUGPY_HELPER}"]`;

const CONTROL_FLOW =
  /(?:^|\.)(?:SystemExit|GeneratorExit|Stop(?:Async)?Iteration|CancelledError|Skipped|SkipTest|XFailed)$/;
/** debugpy adds this to an exception that it reports from a frame further out. */
const NOTE = /\s+\(note: full exception trace.*$/s;

const INTERPRETER = /^(?:python|pypy)[\d.]*t?$/;
const TEST_RUNNER = /^(?:py\.?test|unittest)(?:-[\d.]+)?$/;
/** `#!/usr/bin/python3 -u`, `#!/usr/bin/env python3`, and the form that pip writes for a path with a space. */
const SHEBANG = /^#! *(?:\/bin\/sh\n'''exec' ["']?([^"'\n]+?)["']? "\$0"|(?:\S*\/env +(?:-S +)?)?(\S+)(.*))/;

const HOST = "127.0.0.1";
const Authorized = z.object({ clientAccessToken: z.string().nullish() });
const SystemInfo = z.object({ process: z.object({ pid: z.number() }) });

/**
 * The part of debugpy that runs inside the program speaks the protocol itself, so each process connects to us directly.
 * That avoids debugpy's adapter and launcher, and the port on which they would accept any local client.
 */
export const debugpy: Adapter = {
  language: "python",
  accepts: isPython,
  async start(typed, launch, debug) {
    const command = await activateVirtualenv(launch.setup.root, typed);
    const invocation = await parseInvocation(command, launch);
    const { interpreter, options, target } = invocation;
    const { folder, borrowedPath } = await findDebugpy(interpreter, command, launch);
    const installer = await writeHelper(launch, DEBUGPY_HELPER);
    const server = await launch.listen({ host: HOST, port: 0 });
    const token = randomUUID();
    let isFirst = true;

    async function acceptProcess(connection: Connection): Promise<void> {
      const { clientAccessToken } = await connection.ask("pydevdAuthorize", {}, Authorized);
      if (clientAccessToken !== token) throw new Failure("unauthorized", "It is not a process of this program.");
      const stopOnEntry = isFirst && launch.setup.stopOnEntry;
      isFirst = false;
      await connection.tell("evaluate", { expression: `exec(${JSON.stringify(installer)}, {})`, context: "watch" });
      const { pid } = (await connection.ask("pydevdSystemInfo", {}, SystemInfo)).process;
      await debug(createDebugpyDialect(connection, { pid, stopOnEntry, runsTests: runsTests(invocation) }));
    }

    const begun = new Promise<void>((resolve) => {
      server.on("connection", (socket: Socket) => {
        const connection = new Connection("debugpy", socket, socket);
        acceptProcess(connection).then(resolve, (error: unknown) => {
          if (connection.isOpen)
            launch.caveats.add(`A Python process could not be debugged: ${getErrorMessage(error)}`);
          socket.destroy();
        });
      });
    });

    const path = [buildEnvironment(command).PYTHONPATH, borrowedPath].filter(Boolean).join(delimiter);
    const connect = ["--connect", `${HOST}:${readPort(server)}`, "--adapter-access-token", token];
    const tree = await launch.startWithOutput({
      argv: [interpreter, ...options, "-X", "frozen_modules=off", folder, ...connect, ...target],
      cwd: command.cwd,
      env: {
        ...command.env,
        PYTHONUNBUFFERED: "1",
        IDE_PROJECT_ROOTS: launch.setup.root.path,
        PYDEVD_DISABLE_FILE_VALIDATION: "1",
        ...(path && { PYTHONPATH: path }),
      },
    });
    await launch.waitForAdapter("debugpy", tree, begun).catch((error: unknown) => {
      throw createMissingDebugpyFailure(interpreter, getErrorMessage(error));
    });
    return { ended: tree.ended };
  },
};

/** A Python command, split at the point where debugpy's own arguments are inserted. */
interface Invocation {
  interpreter: string;
  options: string[];
  /** A script, `-m` and a module or `-c` and code, then the arguments. */
  target: string[];
}

async function isPython(command: Command): Promise<boolean> {
  return /^py\.?test$/.test(programName(command)) || (await resolveInterpreter(command)) !== undefined;
}

async function parseInvocation(command: Command, launch: AdapterLaunch): Promise<Invocation> {
  const argv = (await resolveInterpreter(command)) ?? (await writePytestScript(command, launch));
  const [interpreter = "python3", ...words] = argv;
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

function runsTests({ target: [first = "", second = ""] }: Invocation): boolean {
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

interface Debugpy {
  /** The package's folder, which Python can run. */
  folder: string;
  /** What the program needs on its path for that, when the package is another Python's. */
  borrowedPath?: string;
}

async function findDebugpy(interpreter: string, command: Command, launch: AdapterLaunch): Promise<Debugpy> {
  const locate = async (python: string): Promise<string | undefined> => {
    const printed = await launch.runBuildStep({ ...command, argv: [python, "-c", locateDebugpy] });
    const origin = printed.trim().split("\n").at(-1) ?? "";
    return existsSync(origin) ? dirname(origin) : undefined;
  };
  const own = await locate(interpreter);
  if (own) return isUnbundled(own) ? linkDebugpy(own, launch) : { folder: own };

  for (const otherPython of [...findOnPath("python3", command), ...findOnPath("python", command)]) {
    const lent = await locate(otherPython).catch(() => undefined);
    if (lent) return linkDebugpy(lent, launch);
  }
  throw createMissingDebugpyFailure(interpreter, "Debugging Python needs debugpy.");
}

function createMissingDebugpyFailure(interpreter: string, why: string): Failure {
  return new Failure("unsupported", `${why}\nInstall it with: ${interpreter} -m pip install --upgrade debugpy`);
}

/** Debian installs pydevd and its one library apart, and links to them from debugpy. */
function isUnbundled(folder: string): boolean {
  return existsSync(join(folder, "..", "pydevd.py"));
}

/** Makes a folder that holds only debugpy, so that the other Python's packages stay off the program's path. */
async function linkDebugpy(lent: string, launch: AdapterLaunch): Promise<Debugpy> {
  const borrowedPath = join(launch.folder, "site-packages");
  const folder = join(borrowedPath, "debugpy");
  await mkdir(borrowedPath);
  if (isUnbundled(lent)) {
    // Child processes run pydevd.py, and Python puts the real folder of a linked script on the path.
    await cp(lent, folder, { recursive: true, dereference: true, preserveTimestamps: true });
    await symlink(join(lent, "..", "bytecode"), join(borrowedPath, "bytecode"), "junction");
  } else {
    await symlink(lent, folder, "junction");
  }
  return { folder, borrowedPath };
}

interface PythonProcess {
  pid: number;
  stopOnEntry: boolean;
  /** A test runner catches everything, so what escapes into it counts as uncaught. */
  runsTests: boolean;
}

function createDebugpyDialect(connection: Connection, { pid, stopOnEntry, runsTests }: PythonProcess): Dialect {
  const escaping = runsTests ? "userUnhandled" : "uncaught";
  const filters: Record<ExceptionMode, string[]> = { none: [], uncaught: [escaping], all: ["raised", escaping] };
  let watched: ExceptionMode = "none";

  async function callHelper(frameId: number, invocation: string): Promise<string> {
    const expression = `${HELPER}.${invocation}`;
    const request = { expression, frameId, context: "clipboard", format: { rawString: true } };
    return (await connection.ask("evaluate", request, Evaluated)).result;
  }

  return {
    connection,
    process: `process ${pid}`,
    announcesSources: true,
    async begin(configure) {
      await initialize(connection);
      await connection.tell("launch", { justMyCode: true, stopOnEntry, showReturnValue: false });
      await configure();
      await connection.tell("configurationDone");
    },
    watchExceptions(mode) {
      watched = mode;
      return connection.tell("setExceptionBreakpoints", { filters: filters[mode] });
    },
    async findThrown({ reason, threadId }, [top]) {
      if (reason !== "exception") return undefined;
      const info = await connection.ask("exceptionInfo", { threadId }, ExceptionInfo);
      const type = info.exceptionId.replace(NOTE, "");
      if (CONTROL_FLOW.test(type)) return undefined;
      if (top && (await callHelper(top.id, "is_returning()").catch(() => "")) === "True") return undefined;
      const identity = top && (await callHelper(top.id, "exception_identity()").catch(() => undefined));
      const isUncaught = watched === "uncaught" || info.breakMode !== "always";
      return { type, message: info.description, isUncaught, identity: identity || undefined };
    },
    explainUnbound: async (_file, message) => ({ obstacle: `debugpy refused it: ${message.split("\n")[0]}` }),
    buildCondition: (key, conditions) => `${HELPER}.gate(${toPythonLiteral([key, conditions])})`,
    values: createScriptedReader(async ({ id }, question) =>
      parseJson(Anything, await callHelper(id, `ask(${toPythonLiteral(question)})`)),
    ),
  };
}

/** A JSON string is also a Python string literal, so nothing in it can become code. */
function toPythonLiteral(data: object): string {
  return JSON.stringify(JSON.stringify(data));
}
