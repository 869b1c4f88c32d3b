import { Failure } from "../core/failure.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import { summariseTrace, type TraceSummary } from "../core/protocol/trace.ts";
import type { AskRelay } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";

/** What is left of a call's 50 s after gathering source. */
const WAIT_MS = 35_000;
const TRACED_FILE = /\.(?:[cm]?[jt]sx?|py)$/;

export interface Reproduction {
  values?: RunReport;
  trace?: TraceSummary;
  notes: string[];
}

/** Runs `reproCommand` under the debugger and, if it fails, again to record its calls. Whether it may run is the relay's decision. */
export async function reproduce(request: DebugRequest, askRelay: AskRelay): Promise<Reproduction> {
  const { relayId, reproCommand: command, cwd, reproObstacle, query } = request;
  if (relayId === undefined || command === undefined) return { notes: [] };
  if (reproObstacle) return { notes: [`reproCommand was not run. ${reproObstacle}`] };
  try {
    const pasted = { signature: query.signature, gist: query.gist };
    const values = await askRelay(relayId, "probe", { command, cwd, pasted, waitMs: WAIT_MS });
    if (values.status !== "pending") return { values, ...(await traceFailure(request, values, askRelay)) };
    return { notes: ["reproCommand is still running. For its values, call debug_probe with that command and cwd."] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`reproCommand ${error.retryable ? "gave no values" : "was not run"}. ${error.message}`] };
  }
}

async function traceFailure(request: DebugRequest, values: RunReport, askRelay: AskRelay): Promise<Reproduction> {
  const { relayId, reproCommand: command, cwd, isTraced, language, locations, testName } = request;
  const files = [...(values.exception?.frames ?? []), ...locations].map(({ file }) => file);
  const isTraceable =
    /^(?:javascript|typescript|python)$/.test(language ?? "") || files.some((file) => TRACED_FILE.test(file));
  // A compiler's or a linter's complaint is about code that it did not run.
  const hasRun = values.exception !== undefined || testName !== undefined;
  if (!relayId || !command || isTraced || !values.exit_code || !isTraceable || !hasRun) return { notes: [] };
  try {
    const report = await askRelay(relayId, "trace", {
      command,
      cwd,
      test:
        testName
          ?.split(/ > |::/)
          .at(-1)
          ?.slice(0, 500) || undefined,
      waitMs: WAIT_MS,
    });
    if (report.status !== "pending") return { trace: summariseTrace(report), notes: [] };
    return { notes: ["Its calls are still being recorded. For the suspects, call debug_trace with that command."] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`Its calls were not recorded. ${error.message}`] };
  }
}
