import { Failure } from "../core/failure.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import type { AskRelay } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";

/** What is left of a call's 50 s after gathering source. */
const WAIT_MS = 35_000;

export interface Reproduction {
  values?: RunReport;
  notes: string[];
}

/** Runs `reproCommand` under the debugger. Whether it may run is the relay's decision. */
export async function reproduce(request: DebugRequest, askRelay: AskRelay): Promise<Reproduction> {
  const { relayId, reproCommand: command, cwd, reproObstacle, query } = request;
  if (relayId === undefined || command === undefined) return { notes: [] };
  if (reproObstacle) return { notes: [`reproCommand was not run. ${reproObstacle}`] };
  try {
    const pasted = { signature: query.signature, gist: query.gist };
    const values = await askRelay(relayId, "probe", { command, cwd, pasted, waitMs: WAIT_MS });
    if (values.status !== "pending") return { values, notes: [] };
    return { notes: ["reproCommand is still running. For its values, call debug_probe with that command and cwd."] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`reproCommand ${error.retryable ? "gave no values" : "was not run"}. ${error.message}`] };
  }
}
