import { plain, type Variable } from "../../../core/debug/value.ts";
import { Failure } from "../../../core/failure.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Halt } from "../debuggee.ts";
import type { SourceLines } from "../source-lines.ts";
import { CAPS, type Findings, type Probe, type Throw } from "./findings.ts";

const READING_MS = 15_000;
const EXHAUSTED = "Reading values took 15 s in all. After that, only uncaught exceptions were watched.";

/** Takes what a probe wants from each halt. */
export class Recorder {
  readonly #probes: Probe[];
  readonly #findings: Findings;
  readonly #sources: SourceLines;
  #spentMs = 0;

  constructor(probes: Probe[], findings: Findings, sources: SourceLines) {
    this.#probes = probes;
    this.#findings = findings;
    this.#sources = sources;
  }

  /** Those that have not reached the cap. */
  get watched(): Breakpoint[] {
    if (this.isExhausted) return [];
    return this.#probes.map(({ breakpoint }) => breakpoint).filter(({ hits }) => hits < CAPS.hits);
  }

  /** Values so large that reading them is holding the program up. */
  get isExhausted(): boolean {
    return this.#spentMs > READING_MS;
  }

  async record(halt: Halt): Promise<void> {
    const startedAt = Date.now();
    await this.#take(halt);
    this.#spentMs += Date.now() - startedAt;
    if (this.isExhausted) this.#findings.notes.add(EXHAUSTED);
  }

  async #take(halt: Halt): Promise<void> {
    if (halt.thrown) this.#findings.addThrow({ ...halt.thrown, frames: await this.framesOf(halt) });
    const { watched } = this;
    const hit = this.#probes.filter(
      ({ breakpoint }) => halt.breakpoints.includes(breakpoint) && watched.includes(breakpoint),
    );
    if (hit.length === 0) return;

    const locals = (await this.#localsOf(halt, 0)) ?? [];
    for (const probe of hit) {
      const expressions: Variable[] = [];
      for (const name of probe.expressions) {
        expressions.push({
          name,
          value: await halt.evaluate(0, name).catch((error) => plain(`<threw ${expected(error).message}>`)),
        });
      }
      this.#findings.addHit(probe, { locals, expressions });
    }
  }

  framesOf(halt: Halt): Promise<Throw["frames"]> {
    return Promise.all(
      halt.frames.slice(0, CAPS.frames).map(async (frame, index) => ({
        ...frame,
        locals: index < CAPS.framesWithLocals ? await this.#localsOf(halt, index) : undefined,
      })),
    );
  }

  async #localsOf(halt: Halt, index: number): Promise<Variable[] | undefined> {
    const frame = halt.frames[index];
    if (!frame) return undefined;
    return halt.locals(index, await this.#sources.mentioned(frame)).catch((error) => {
      this.#findings.notes.add(`Some values could not be read. ${expected(error).message}`);
      return undefined;
    });
  }
}

function expected(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}
