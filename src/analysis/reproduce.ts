import { isTestFile } from "../core/errors/paths/file-kinds.ts";
import { Failure, toResult } from "../core/failure.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import { MAX_SUSPECTS, summariseTrace, type TraceReport, type TraceSummary } from "../core/protocol/trace.ts";
import type { AskRelay } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";

/** What is left of a call's 50 s after gathering source. */
const WAIT_MS = 35_000;
const TRACED_LANGUAGE = /^(?:javascript|typescript|python)$/;
const TRACED_FILE = /\.(?:[cm]?[jt]sx?|py)$/;

export interface Reproduction {
  values?: RunReport;
  trace?: TraceSummary | undefined;
  notes: string[];
}

/** Runs `reproCommand` under the debugger, and finds the functions to suspect. Whether it may run is the relay's decision. */
export async function reproduce(request: DebugRequest, askRelay: AskRelay): Promise<Reproduction> {
  const { relayId, reproCommand: command, cwd, reproObstacle, query, ending } = request;
  if (relayId === undefined || command === undefined) return { notes: [] };
  if (ending) return { values: ending, notes: [] };
  if (reproObstacle) return { notes: [`reproCommand was not run. ${reproObstacle}`] };
  try {
    const pasted = { signature: query.signature, gist: query.gist };
    const values = await askRelay(relayId, "probe", { command, cwd, pasted, waitMs: WAIT_MS });
    if (values.status === "pending") {
      return { notes: ["reproCommand is still running. For its values, call debug_probe with that command and cwd."] };
    }
    if (!needsTrace(request, values)) return { values, trace: listStackSuspects(values), notes: [] };
    const names = request.testName?.split(/ > |::/);
    const test = names?.at(-1)?.slice(0, 500) || undefined;
    return { values, ...(await trace(() => askRelay(relayId, "trace", { command, cwd, test, waitMs: WAIT_MS }))) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`reproCommand ${error.retryable ? "gave no values" : "was not run"}. ${error.message}`] };
  }
}

/**
 * Only a failed test or assertion is run again to record its calls, since the faulty code is not on its stack. A
 * crashed program may not be safe to repeat, and a compile error is about code that did not run.
 */
function needsTrace(
  { language = "", locations, testName }: DebugRequest,
  { exit_code, exception, test }: RunReport,
): boolean {
  const files = [...(exception?.frames ?? []), ...locations].map(({ file }) => file);
  const isTraceable = TRACED_LANGUAGE.test(language) || files.some((file) => TRACED_FILE.test(file));
  const isCheck = Boolean(testName ?? test) || /assert/i.test(exception?.type ?? "") || files.some(isTestFile);
  return Boolean(exit_code) && isTraceable && isCheck && (exception ?? testName ?? test) !== undefined;
}

async function trace(ask: () => Promise<TraceReport>): Promise<Reproduction> {
  const report = await toResult(ask);
  if (!report.ok) return { notes: [`Its calls were not recorded. ${report.error.message}`] };
  if (report.value.status !== "pending") return { trace: summariseTrace(report.value), notes: [] };
  return { notes: ["Its calls are still being recorded. For the suspects, call debug_trace with that command."] };
}

/** The functions that a crash passed through. Their variables are in `values`. */
function listStackSuspects({ exit_code, cause, exception }: RunReport): TraceSummary | undefined {
  const frames = exit_code === 0 ? [] : [...(cause?.frames ?? []), ...(exception?.frames ?? [])];
  const distinct = frames.filter(
    (frame, at) => frames.findIndex((other) => other.file === frame.file && other.function === frame.function) === at,
  );
  const suspects = distinct.slice(0, MAX_SUSPECTS).map(({ file, line, function: name }, depth) => ({
    file,
    line,
    function: name,
    why: depth === 0 ? "The error is thrown here." : "The error passes through it.",
  }));
  return suspects.length > 0 ? { suspects } : undefined;
}
