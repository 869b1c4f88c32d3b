import { preview } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import { plain } from "../../../core/debug/value.ts";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { Breakpoint } from "../breakpoint.ts";
import type { Halt } from "../debuggee.ts";
import type { Placement } from "../placement.ts";
import { CAPS } from "../probe/findings.ts";

const KEPT = { first: 10, last: 20 };
const LINE_CHARS = 200;

export const MAX_BREAKPOINTS = 50;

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
      const present = this.describe().join(", ") || "none";
      throw new Failure("not_found", `There is no breakpoint ${id}. There are: ${present}.`);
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

/** The output of logpoints since the last `take`: its first few lines and its last. */
export class Logs {
  #lines: string[] = [];
  #dropped = 0;

  /** Each `{expression}` in the message is replaced by its value. */
  async add(message: string, halt: Halt): Promise<void> {
    let line = "";
    for (const [index, part] of message.split(/\{([^{}]+)\}/).entries()) {
      if (index % 2 === 0) line += part;
      else {
        const value = await halt.evaluate(0, part).catch((error) => plain(`<threw ${getErrorMessage(error)}>`));
        line += preview({ name: part, value }, LINE_CHARS / 2);
      }
    }
    this.#lines.push(quote(line, LINE_CHARS));
    if (this.#lines.length > KEPT.first + KEPT.last) this.#dropped += this.#lines.splice(KEPT.first, 1).length;
  }

  take(): string[] | undefined {
    const lines = this.#dropped > 0 ? this.#lines.toSpliced(KEPT.first, 0, `… ${this.#dropped} more`) : this.#lines;
    this.#lines = [];
    this.#dropped = 0;
    return lines.length > 0 ? lines : undefined;
  }
}
