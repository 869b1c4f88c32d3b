import { parseJson } from "../../../../core/json.ts";
import type { ExceptionMode } from "../../debuggee.ts";
import type { Dialect } from "../adapter.ts";
import { DEBUGPY_HELPER } from "../helper.ts";
import type { Connection } from "../protocol/connection.ts";
import { Anything, Evaluated, ExceptionInfo } from "../protocol/messages.ts";
import { initialize } from "../session/handshake.ts";
import { createScriptedReader } from "../values/scripted.ts";

const HELPER = `__import__("sys").modules["${DEBUGPY_HELPER}"]`;

const CONTROL_FLOW =
  /(?:^|\.)(?:SystemExit|GeneratorExit|Stop(?:Async)?Iteration|CancelledError|Skipped|SkipTest|XFailed)$/;
/** debugpy adds this to an exception that it reports from a frame further out. */
const NOTE = /\s+\(note: full exception trace.*$/s;

interface PythonProcess {
  pid: number;
  stopOnEntry: boolean;
  /** A test runner catches everything, so what escapes into it counts as uncaught. */
  runsTests: boolean;
}

export function installHelper(connection: Connection, installer: string): Promise<void> {
  return connection.tell("evaluate", { expression: `exec(${JSON.stringify(installer)}, {})`, context: "watch" });
}

export function createDebugpyDialect(connection: Connection, { pid, stopOnEntry, runsTests }: PythonProcess): Dialect {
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
      const { exceptionId, description, breakMode } = await connection.ask(
        "exceptionInfo",
        { threadId },
        ExceptionInfo,
      );
      const type = exceptionId.replace(NOTE, "");
      if (CONTROL_FLOW.test(type)) return undefined;
      if (top && (await callHelper(top.id, "is_returning()").catch(() => "")) === "True") return undefined;
      const identity = top && (await callHelper(top.id, "exception_identity()").catch(() => undefined));
      const isUncaught = watched === "uncaught" || breakMode !== "always";
      return { type, message: description, isUncaught, identity: identity || undefined };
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
