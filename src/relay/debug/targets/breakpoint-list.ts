import { Failure } from "../../../core/failure.ts";
import { Breakpoint } from "../breakpoint.ts";
import type { Placement } from "../placement.ts";
import { CAPS } from "../probe/findings.ts";

const MAX_BREAKPOINTS = 50;

interface BreakpointRequest extends Placement {
  condition: string | undefined;
  logMessage: string | undefined;
}

/** One target's breakpoints and logpoints. */
export class BreakpointList {
  readonly #wanted = new Map<Breakpoint, BreakpointRequest>();
  #lastId = 0;

  get all(): Breakpoint[] {
    return [...this.#wanted.keys()];
  }

  /** All but the logpoints that have reached their cap. */
  get active(): Breakpoint[] {
    return this.all.filter((breakpoint) => !this.getLogMessage(breakpoint) || breakpoint.hits < CAPS.hits);
  }

  get holdsCode(): boolean {
    return [...this.#wanted.values()].some(({ condition, logMessage }) => condition || logMessage);
  }

  getLogMessage(breakpoint: Breakpoint): string | undefined {
    return this.#wanted.get(breakpoint)?.logMessage;
  }

  /** It replaces one that is on the same line. */
  add(wanted: BreakpointRequest): Breakpoint {
    const existing = this.all.find(({ spec }) => spec.label === wanted.label && spec.line === wanted.line);
    if (existing) this.#wanted.delete(existing);
    if (this.#wanted.size >= MAX_BREAKPOINTS) {
      throw new Failure("too_large", `A target can have ${MAX_BREAKPOINTS} breakpoints. Remove one first.`);
    }
    const breakpoint = new Breakpoint({ ...wanted, id: `bp${++this.#lastId}` });
    this.#wanted.set(breakpoint, wanted);
    return breakpoint;
  }

  /** With no id, all of them. */
  remove(id: string | undefined): void {
    const removed = this.all.filter(({ spec }) => id === undefined || spec.id === id);
    if (id !== undefined && removed.length === 0) {
      throw new Failure(
        "not_found",
        `There is no breakpoint ${id}. There are: ${this.describe().join(", ") || "none"}.`,
      );
    }
    for (const breakpoint of removed) this.#wanted.delete(breakpoint);
  }

  describe(): string[] {
    return this.all.map((breakpoint) => `${breakpoint.spec.id} at ${formatBreakpointPlace(breakpoint)}`);
  }

  /** The same breakpoints and ids, for another run. */
  copyForNewRun(): BreakpointList {
    const list = new BreakpointList();
    list.#lastId = this.#lastId;
    for (const [{ spec }, wanted] of this.#wanted) list.#wanted.set(new Breakpoint(spec), wanted);
    return list;
  }
}

export function formatBreakpointPlace({ spec, boundLine = spec.line }: Breakpoint): string {
  return `${spec.label}:${boundLine}`;
}
