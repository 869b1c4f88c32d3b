import { readdirSync } from "node:fs";
import { constants, devNull } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { plain, stringValue } from "../../../../core/debug/value.ts";
import { Failure } from "../../../../core/failure.ts";
import { readTextFile } from "../../../files/text-file.ts";
import type { Root } from "../../../root.ts";
import { type Command, isExecutable, listPathFolders } from "../../../run/command.ts";
import type { Ending } from "../../../run/process-tree.ts";
import { readToolOutput } from "../../../run/processes.ts";
import type { Adapter } from "../adapter.ts";
import { isRust } from "../binary.ts";
import { Bindings, Connection, Entries, Exited, launchThenConfigure, OutputEvent, Stop } from "../protocol.ts";
import { createProtocolReader, type Notation, unescapeString } from "../values/readers.ts";
import { describeCrash } from "./crash.ts";
import { buildNativeProgram, checkDebugInfo, findRustScripts, isNative } from "./program.ts";

const INSTALL = process.platform === "darwin" ? "xcode-select --install" : "apt install gdb, or apt install lldb";
const SETTINGS = [
  "settings set target.load-script-from-symbol-file false",
  "settings set symbols.enable-external-lookup false",
  "settings set target.max-string-summary-length 4000",
  `settings set target.input-path ${devNull}`,
];
/** What macOS reports in place of a signal. */
const MACH_EXCEPTIONS: Record<string, string> = {
  EXC_BAD_ACCESS: "SIGSEGV",
  EXC_ARITHMETIC: "SIGFPE",
  EXC_BAD_INSTRUCTION: "SIGILL",
};

const TRIAL_LINES = 40;

const STRING = /^(?:0x[\da-f]+ )?"(.*)"(?:\.\.\.)?$/s;
const SIZE = /\bsize=(\d+)/;

export const lldb: Adapter = {
  language: "native",
  accepts: isNative,
  async start(command, launch, debug) {
    const adapter = await findLldb(command);
    const built = await buildNativeProgram(command, launch);
    const [program, ...args] = built.argv;
    const obstacle = await checkDebugInfo(program, launch);
    const hasRust = await isRust(program);
    const printers = hasRust ? await findRustScripts(command, launch) : undefined;
    // Started outside the project, where it finds no .lldbinit.
    const env = { ...built.env, DEBUGINFOD_URLS: "" };
    const { child } = await launch.start({ argv: [adapter], cwd: launch.folder, env });
    child.stderr.resume();
    const connection = new Connection("lldb", child.stdout, child.stdin);
    connection.on("output", OutputEvent, ({ category, output }) => {
      if (category === "stdout" || category === "stderr") launch.output.append(output);
    });
    const exited = connection.next("exited", Exited);
    let lastSignal: string | undefined;
    connection.on("stopped", Stop, ({ description = "" }) => {
      const [name] = /\b(?:SIG[A-Z\d]+|EXC_[A-Z_]+)/.exec(description) ?? [];
      lastSignal = MACH_EXCEPTIONS[name ?? ""] ?? name;
    });

    const hasCode = createSourceChecker(connection, launch.setup.root);
    const initCommands = [...SETTINGS, ...(printers ? listRustCommands(printers) : [])];
    const functions = [...(hasRust ? ["rust_panic"] : []), ...(launch.setup.stopOnEntry ? ["main"] : [])];
    const request = { program, args, cwd: built.cwd, initCommands, disableASLR: false };
    await debug({
      connection,
      begin: (configure) =>
        launchThenConfigure(connection, request, async () => {
          await connection.tell("setFunctionBreakpoints", { breakpoints: functions.map((name) => ({ name })) });
          await configure();
        }),
      findThrown: async (_stop, stack) => describeCrash(lastSignal, stack, launch.output),
      explainUnbound: async (file) => obstacle ?? ((await hasCode(file)) ? "no code on the line" : "not loaded"),
      values: createProtocolReader(connection, createLldbNotation(connection)),
    });

    const ended = Promise.race([exited, connection.closed]).then((event): Ending => {
      if (!event) throw new Failure("unavailable", "lldb ended before the program did.");
      // It gives a signal's number as though that were the exit code.
      const signal = Object.entries(constants.signals).find(([name]) => name === lastSignal);
      return signal?.[1] === event.exitCode ? { signal: lastSignal } : { code: event.exitCode };
    });
    return { ended };
  },
};

/** Debian puts the version in the name, and before version 18 it was lldb-vscode. */
export async function findLldb(command: Command): Promise<string> {
  const files = listPathFolders(command).flatMap((folder) => listFolder(folder).map((name) => join(folder, name)));
  const named = (pattern: RegExp): string[] => files.filter((file) => pattern.test(basename(file)));
  const xcode = process.platform === "darwin" ? [(await readToolOutput("xcrun", ["-f", "lldb-dap"])).trim()] : [];
  const found = [...named(/^lldb-dap(?:-\d+|\.exe)?$/), ...xcode, ...named(/^lldb-vscode(?:-\d+)?$/)].find(
    isExecutable,
  );
  if (found) return found;
  throw new Failure(
    "unsupported",
    `Debugging C, C++ or Rust needs gdb 14 or later, or lldb-dap. Install one with: ${INSTALL}`,
  );
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function listRustCommands(folder: string): string[] {
  const path = (name: string): string => JSON.stringify(join(folder, name));
  return [`command script import ${path("lldb_lookup.py")}`, `command source -s 1 ${path("lldb_commands")}`];
}

/**
 * Tells whether a file is part of the program, by trying breakpoints spread across it. lldb says the same
 * of a missing file as of a blank line, and asking version 19 for `breakpointLocations` kills it.
 */
function createSourceChecker(connection: Connection, root: Root): (file: string) => Promise<boolean> {
  const found = new Set<string>();
  return async (file) => {
    if (found.has(file)) return true;
    const lineCount = (await readTextFile(root, file).catch(() => undefined))?.lines.length || 1;
    const stride = Math.ceil(lineCount / TRIAL_LINES);
    const trials = Array.from({ length: Math.ceil(lineCount / stride) }, (_, index) => ({ line: index * stride + 1 }));
    // Another spelling of the path leaves the file's own breakpoints alone.
    const source = { path: [dirname(file), ".", basename(file)].join(sep) };
    const { breakpoints } = await connection.ask("setBreakpoints", { source, breakpoints: trials }, Bindings);
    await connection.tell("setBreakpoints", { source, breakpoints: [] });
    if (breakpoints.some(({ verified }) => verified)) found.add(file);
    return found.has(file);
  };
}

function createLldbNotation(connection: Connection): Notation {
  return {
    async describe({ value, type, variablesReference, indexedVariables }) {
      const content = STRING.exec(value)?.[1];
      if (content !== undefined) {
        const text = unescapeString(content);
        return stringValue(type.endsWith("]") ? (text.split("\0")[0] ?? "") : text);
      }
      if (/^(?:0x0+|nullptr|<null>)$/.test(value) && type.endsWith("*")) return plain("NULL");
      if (variablesReference === 0) return plain(value);
      const isList = indexedVariables !== undefined || type.endsWith("]") || SIZE.test(value);
      return { kind: isList ? "list" : "record", text: type.replace(/<.*>/, "") };
    },

    async members({ variablesReference }, start, count) {
      if (variablesReference === 0) return [];
      const { variables } = await connection.ask("variables", { variablesReference, start, count }, Entries);
      return variables
        .filter(({ name }) => !/^(?:\[raw\]|<error>|\(Return Value\)|__\D.*)$/.test(name))
        .map((entry) => ({ ...entry, name: entry.name.replace(/^\[(\d+)\]$/, "$1").replace(/^::| @ .*$/g, "") }));
    },

    length: ({ indexedVariables, value }) => indexedVariables ?? (Number(SIZE.exec(value)?.[1]) || undefined),
    asBoolean: (condition) => `(bool)(${condition})`,
  };
}
