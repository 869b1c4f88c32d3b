import { Failure } from "../../core/failure.ts";
import type { Call, FailingRun } from "./failing-run.ts";
import type { Ranked } from "./ranking.ts";
import type { Recording } from "./recording.ts";
import type { Sources } from "./sources.ts";
import type { Spectrum } from "./spectrum.ts";

/** What the closer looks at a trace are given. The failing run that was chosen comes first. */
export interface Subject {
  recording: Recording;
  runs: FailingRun[];
  ranked: Ranked[];
  spectrum: Spectrum;
  sources: Sources;
}

export function findCall(id: number, runs: FailingRun[]): { call: Call; run: FailingRun } {
  for (const run of runs) {
    const call = run.calls.find((each) => each.id === id);
    if (call) return { call, run };
  }
  throw new Failure("not_found", `This trace has no call ${id}. Calls are numbered with # in its answers.`);
}
