import type { Socket } from "node:net";
import { constants, homedir } from "node:os";
import { join, posix } from "node:path";
import { CAPTURE, plain, type Value } from "../../../../core/debug/value.ts";
import { Failure } from "../../../../core/failure.ts";
import { buildEnvironment, type Command, findOnPath, isExecutable } from "../../../run/command.ts";
import type { Ending } from "../../../run/process-tree.ts";
import type { Thrown } from "../../debuggee.ts";
import { type Adapter, type AdapterLaunch, readPort, type UnboundReason } from "../adapter.ts";
import { detectBinaryKind, lacksDebugInfo } from "../binary.ts";
import {
  Anything,
  Connection,
  Entries,
  type Entry,
  Evaluated,
  Exited,
  launchThenConfigure,
  OutputEvent,
  Scopes,
  StackTrace,
  type Stop,
  Threads,
} from "../protocol.ts";
import type { StackFrame } from "../session/stack.ts";
import { createProtocolReader, type Notation, unescapeString } from "../values/readers.ts";
import { buildGoProgram, isGoCommand } from "./build.ts";

const INSTALL = "Install it with: go install github.com/go-delve/delve/cmd/dlv@latest";
/** How delve marks a goroutine that was running, and so could have come to a breakpoint. */
const ON_A_THREAD = /\(Thread \d+\)$/;

/** A string, perhaps in an interface or behind a pointer, and how much delve left out. */
const STRING = /^(?:[\w./ {}]+\(string\) |\*)?"((?:[^"\\]|\\.)*?)(?:\.\.\.\+(\d+) more)?"$/s;
const LIST_TYPE = /^\*?\[\d*\]/;
const NIL = /^(?:nil(?: <.*>)?|[^"{,]* nil|.* len: 0, cap: 0, nil)$/;
const PSEUDO = /^(?:len\(\)|string\(\)|~[rb]\d+|\.\w+)$/;
/** What delve loads of a list or a map unless it is asked for a range. */
const LOADED_MEMBERS = 64;

export const delve: Adapter = {
  language: "go",
  accepts: async (command) => isGoCommand(command) || (await detectBinaryKind(command)) === "go",
  async start(command, launch, debug) {
    const dlv = findDelve(command);
    const program = await buildGoProgram(command, launch);
    if (await lacksDebugInfo(program.program)) {
      throw new Failure("unsupported", "The program has no debug information. Build it without -ldflags -s and -w.");
    }
    const connection = await connect(dlv, command, launch);
    const ended = waitForExit(connection);
    // The launch can fail before anyone waits for this.
    ended.catch(() => {});
    await debug({
      connection,
      begin: (configure) =>
        launchThenConfigure(connection, { mode: "exec", ...program, hideSystemGoroutines: true }, async () => {
          await configure();
          if (!launch.setup.stopOnEntry) return;
          await connection.tell("setFunctionBreakpoints", { breakpoints: [{ name: "main.main" }] });
        }),
      // It stops at every panic that nothing recovers, and at no other.
      findThrown: async (stop) => describePanic(stop),
      explainUnbound: async (_file, message) => explainUnbound(message),
      stepsOntoBreakpoints: true,
      listOtherStoppedThreads: createGoroutineFinder(connection),
      values: createProtocolReader(connection, createGoNotation(connection)),
    });
    return { ended };
  },
};

export function findDelve(command: Command): string {
  const { GOBIN, GOPATH = join(homedir(), "go") } = buildEnvironment(command);
  const dlv = [...findOnPath("dlv", command), join(GOBIN || join(GOPATH, "bin"), "dlv")].find(isExecutable);
  if (!dlv) throw new Failure("unsupported", `Debugging Go needs delve. ${INSTALL}`);
  return dlv;
}

/** delve connects to us, so it never listens on a port that others could use. The program inherits its output. */
async function connect(dlv: string, command: Command, launch: AdapterLaunch): Promise<Connection> {
  const path = process.platform === "win32" ? undefined : join(launch.folder, "dlv.sock");
  const server = await launch.listen(path ? { path } : { host: "127.0.0.1", port: 0 });
  const dialled = new Promise<Socket>((resolve) => server.once("connection", resolve));
  const address = path ? `unix:${path}` : `127.0.0.1:${readPort(server)}`;
  const tree = await launch.startWithOutput({
    argv: [dlv, "dap", "--check-go-version=false", `--client-addr=${address}`],
    cwd: command.cwd,
    env: { ...command.env, DEBUGINFOD_URLS: "" },
  });
  const socket = await launch.waitForAdapter("delve", tree, dialled).catch((error: unknown) => {
    throw error instanceof Failure ? new Failure(error.code, `${error.message}\nIt may be too old. ${INSTALL}`) : error;
  });
  server.close();
  return new Connection("delve", socket, socket);
}

async function waitForExit(connection: Connection): Promise<Ending> {
  let status: number | undefined;
  connection.on("exited", Exited, ({ exitCode }) => {
    status = exitCode;
  });
  connection.on("output", OutputEvent, ({ output }) => {
    const said = /has exited with status (-?\d+)/.exec(output)?.[1];
    if (said) status ??= Number(said);
  });
  await Promise.race([connection.next("terminated", Anything), connection.closed]);
  // Older versions report the exit status only on `disconnect`.
  await connection.tell("disconnect");
  if (status === undefined || status >= 0) return { code: status };
  const number = -status;
  return { signal: Object.entries(constants.signals).find(([, each]) => each === number)?.[0] };
}

function describePanic({ reason, description = "panic", text = "" }: Stop): Thrown | undefined {
  if (reason !== "exception") return undefined;
  const quoted = /^"(.*)"$/s.exec(text)?.[1];
  return { type: description, message: quoted === undefined ? text : unescapeString(quoted), isUncaught: true };
}

function explainUnbound(message: string): UnboundReason {
  if (/could not find file/.test(message)) return "not loaded";
  return /could not find|exists/.test(message) ? "no code on the line" : { obstacle: `delve refused it: ${message}` };
}

/** delve reports one goroutine at each stop. Others are found by being at an address where it has stopped before. */
function createGoroutineFinder(connection: Connection): (reported: StackFrame) => Promise<number[]> {
  const addresses = new Set<string>();
  return async ({ threadId: reported, address }) => {
    if (address) addresses.add(address);
    const { threads } = await connection.ask("threads", {}, Threads);
    const found: number[] = [];
    for (const { id } of threads.filter(({ id, name }) => id !== reported && ON_A_THREAD.test(name))) {
      const trace = await connection.ask("stackTrace", { threadId: id, levels: 1 }, StackTrace).catch(() => undefined);
      if (addresses.has(trace?.stackFrames[0]?.instructionPointerReference ?? "")) found.push(id);
    }
    return found;
  };
}

function createGoNotation(connection: Connection): Notation {
  async function list(entry: Entry, range: object = {}): Promise<Entry[]> {
    const { variablesReference } = entry;
    if (variablesReference === 0) return [];
    return (await connection.ask("variables", { variablesReference, ...range }, Entries)).variables;
  }

  const notation: Notation = {
    async describe(entry, call) {
      const text = parseGoString(entry.value);
      if (text?.omitted && entry.evaluateName) {
        // Only in this context does delve load more than the start of a string.
        const request = { expression: entry.evaluateName, frameId: call.id, context: "clipboard" };
        const longer = await connection.ask("evaluate", request, Evaluated).catch(() => undefined);
        return (longer && parseGoString(longer.result)) ?? text;
      }
      if (text) return text;
      if (NIL.test(entry.value)) return plain("nil");
      const { value } = entry;
      // A map's member has the type of its key in front.
      const type = entry.type.replace(/^[\w./]+: /, "");
      const isScalar = entry.variablesReference === 0 || /^[\w./ {}]+\([\w.]+\) (?:[-\d]|true|false)/.test(value);
      if (type === "time.Time") return plain(/\((.*?)\)/.exec(value)?.[1] ?? value);
      if (isScalar && !/^(?:\[\d*\]|map\[)/.test(type))
        return plain(value.replace(/^interface \{\}\(\w+\) | = 0x[\da-f]+$/g, ""));
      const dynamicType = /^[\w./ {}]+\((.+?)\) /.exec(value)?.[1] ?? type;
      return { kind: LIST_TYPE.test(dynamicType) || /^\S+ len: \d/.test(value) ? "list" : "record", text: dynamicType };
    },

    async members(entry, start, count) {
      const length = entry.indexedVariables ?? 0;
      const isRange = length > 0 && (start > 0 || (count > LOADED_MEMBERS && length > LOADED_MEMBERS));
      const entries = await list(entry, isRange ? { filter: "indexed", start, count } : {});
      const [only] = entries;
      // A pointer's one member is what it points to, and an interface's is what it holds.
      const isWrapper = only?.name === "" || (only?.name === "data" && /^[\w./ {}]+\(.+?\) /.test(entry.value));
      if (only && isWrapper && entries.length === 1) return notation.members(only, start, count);
      return entries
        .filter(({ name }) => !PSEUDO.test(name))
        .slice(0, count)
        .map((member) => ({ ...member, name: cleanMemberName(member.name) }));
    },

    length: ({ indexedVariables, value }) =>
      indexedVariables || Number(/^[^"{]*? len: (\d+)/.exec(value)?.[1]) || undefined,
    outerNames: createPackageVariableLister(connection),
    asBoolean: (condition) => condition,
  };
  return notation;
}

function parseGoString(written: string): Value | undefined {
  const [, content, more = "0"] = STRING.exec(written) ?? [];
  if (content === undefined) return undefined;
  const text = unescapeString(content);
  const omitted = Number(more) + Math.max(0, text.length - CAPTURE.chars);
  return { kind: "string", text: text.slice(0, CAPTURE.chars), ...(omitted > 0 && { omitted }) };
}

function cleanMemberName(name: string): string {
  return /^\[(\d+)\]$/.exec(name)?.[1] ?? parseGoString(name)?.text ?? name;
}

/** Listing a package's variables takes delve longer than all the rest of a step, so it is done once for their names. */
function createPackageVariableLister(connection: Connection): (call: StackFrame) => Promise<string[]> {
  const byFolder = new Map<string, string[]>();
  const show = (isShown: boolean): Promise<void> =>
    connection.tell("evaluate", { expression: `dlv config showGlobalVariables ${isShown}`, context: "repl" });

  async function list(frameId: number): Promise<string[]> {
    await show(true);
    const { scopes } = await connection.ask("scopes", { frameId }, Scopes).finally(() => show(false));
    const variablesReference = scopes.find(({ name }) => name.startsWith("Globals"))?.variablesReference;
    if (!variablesReference) return [];
    return (await connection.ask("variables", { variablesReference }, Entries)).variables.map(({ name }) => name);
  }

  let turn = Promise.resolve<string[]>([]);
  return ({ id, path = "" }) => {
    const folder = posix.dirname(path);
    // One at a time, since the setting is global.
    turn = turn
      .then(async () => {
        const names = byFolder.get(folder) ?? (await list(id));
        byFolder.set(folder, names);
        return names;
      })
      .catch(() => []);
    return turn;
  };
}
