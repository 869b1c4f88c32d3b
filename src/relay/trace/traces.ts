import { Failure } from "../../core/failure.ts";
import type { Trace } from "./trace.ts";

export const KEPT = { traces: 3, minutes: 30 };

/** A checkout's latest traces. They hold a program's values, so they are never written to disk. */
export class Traces {
  readonly #kept = new Map<string, Trace>();

  add(trace: Trace): void {
    const { id } = trace;
    this.#kept.set(id, trace);
    for (const old of [...this.#kept.keys()].slice(0, -KEPT.traces)) this.#kept.delete(old);
    setTimeout(() => this.#kept.delete(id), KEPT.minutes * 60_000).unref();
  }

  get(id: string): Trace {
    const trace = this.#kept.get(id);
    if (trace) return trace;
    throw new Failure(
      "not_found",
      `The relay has no such trace. It keeps its last ${KEPT.traces} for ${KEPT.minutes} minutes. Send the command again.`,
    );
  }
}
