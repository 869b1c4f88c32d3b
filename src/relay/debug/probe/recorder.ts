import type { Variable } from "../../../core/debug/value.ts";
import { Failure } from "../../../core/failure.ts";
import type { SourceFunction } from "../../syntax/source-function.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Halt, Test } from "../debuggee.ts";
import type { SourceLines } from "../source-lines.ts";
import { CAPS, createThrewValue, type Findings, type Hit, listMentioned, type Probe, type Throw } from "./findings.ts";

const MAX_OPEN = 200;

export const READING_MS = 15_000;
const EXHAUSTED = "Reading exceptions' values took 15 s in all. After that, only uncaught ones were watched.";

/** How often a probe has halted the program. */
interface HaltCounts {
  total: number;
  byTest: WeakMap<Test, number>;
}

/** Reads the values that the probes ask for at each halt. */
export class HaltRecorder {
  readonly #probes: Probe[];
  readonly #findings: Findings;
  readonly #sources: SourceLines;
  readonly #haltCounts = new Map<Probe, HaltCounts>();
  /** By a breakpoint's id and a thread. */
  readonly #calls = new Map<string, OpenCalls>();
  /** Probes past their cap, under a debugger that cannot disable a breakpoint for one test. */
  readonly #dropped = new Set<Probe>();
  readonly #spentMs = { hits: 0, throws: 0 };

  constructor(probes: Probe[], findings: Findings, sources: SourceLines) {
    this.#probes = probes;
    this.#findings = findings;
    this.#sources = sources;
  }

  get watched(): Breakpoint[] {
    return this.#probes.filter((probe) => !this.#dropped.has(probe)).flatMap(listBreakpoints);
  }

  /** Exceptions' values are so large that reading them is holding the program up. */
  get isExhausted(): boolean {
    return this.#spentMs.throws > READING_MS;
  }

  async record(halt: Halt): Promise<void> {
    const startedAt = Date.now();
    if (halt.thrown) this.#findings.addThrow({ ...halt.thrown, test: halt.test, frames: await this.readFrames(halt) });
    for (const probe of this.#probes) {
      if (halt.thrown) await this.#onThrow(probe, halt, `${halt.thrown.type}: ${halt.thrown.message}`);
      if (halt.breakpoints.includes(probe.breakpoint)) await this.#onHit(probe, halt);
      if (probe.exit && halt.breakpoints.includes(probe.exit)) await this.#onReturn(probe, probe.exit, halt);
    }
    this.#spentMs[halt.thrown ? "throws" : "hits"] += Date.now() - startedAt;
    if (this.isExhausted) this.#findings.notes.add(EXHAUSTED);
  }

  readFrames(halt: Halt): Promise<Throw["frames"]> {
    return Promise.all(
      halt.frames.slice(0, CAPS.frames).map(async (frame, index) => ({
        ...frame,
        locals:
          index < CAPS.framesWithLocals
            ? await this.#readLocals(halt, index, await this.#sources.listNamesNear(frame))
            : undefined,
      })),
    );
  }

  async #onHit(probe: Probe, halt: Halt): Promise<void> {
    if (!this.#countHalt(probe, halt.test)) return this.#stopWatching(probe, halt);
    const calls = this.#getOpenCalls(probe, halt);
    if (probe.breakpoint.isRepeated) {
      const ongoing = await calls?.find(halt, 0);
      if (ongoing && !ongoing.result) return;
    }

    const [top] = halt.frames;
    const read = top && (await this.#readLocals(halt, 0, await listMentioned(probe, top, this.#sources)));
    const { parameters } = probe.breakpoint.spec.function ?? {};
    // As a call starts, its own variables are not yet set.
    const isUnset = ({ name, value }: Variable): boolean =>
      !!parameters && !parameters.includes(name) && value.kind === "plain" && value.text === "undefined";
    const expressions: Variable[] = [];
    for (const name of probe.expressions) {
      const value = await halt.evaluate(0, name).catch((error) => createThrewValue(requireFailure(error).message));
      expressions.push({ name, value });
    }
    const locals = (read ?? []).filter((variable) => !isUnset(variable));
    const hit = this.#findings.addHit(probe, { test: halt.test, locals, expressions });
    calls?.open(hit, halt.frames.length);
    if (!probe.exit) return;
    if (probe.breakpoint.isAlsoReturn) await this.#onReturn(probe, probe.exit, halt);
    else await halt.setDisabled?.([probe.exit], false);
  }

  async #onReturn(probe: Probe, exit: Breakpoint, halt: Halt): Promise<void> {
    const calls = this.#getOpenCalls(probe, halt);
    const hit = await calls?.find(halt, 0);
    if (hit) {
      calls?.close(hit);
      hit.result = await halt.result?.(exit.spec.function?.canSuspend ?? false);
    } else if (calls?.isEmpty) await halt.setDisabled?.([exit], true);
    else if (!this.#countHalt(probe, halt.test)) await this.#stopWatching(probe, halt);
  }

  async #onThrow(probe: Probe, halt: Halt, error: string): Promise<void> {
    const { covers, function: definition } = probe.breakpoint.spec;
    const calls = this.#getOpenCalls(probe, halt);
    if (!definition || !calls || calls.isEmpty) return;
    for (const [frame, { path, line }] of halt.frames.entries()) {
      const isWithin = covers(path) && definition.start.line <= line && line <= definition.lastLine;
      const hit = isWithin && (await calls.find(halt, frame));
      if (hit) hit.result = createThrewValue(error);
    }
  }

  /** Counts a halt against a probe's caps. False when it is past them. */
  #countHalt(probe: Probe, test: Test | undefined): boolean {
    const counts = this.#haltCounts.get(probe) ?? { total: 0, byTest: new WeakMap() };
    this.#haltCounts.set(probe, counts);
    const inTest = (test && counts.byTest.get(test)) ?? 0;
    const isSlow = this.#spentMs.hits > READING_MS;
    const perTest = isSlow || counts.total >= CAPS.manyHits ? CAPS.leastHitsPerTest : CAPS.hitsPerTest;
    const isAllowed = (counts.total < CAPS.hits && !isSlow) || (test !== undefined && inTest < perTest);
    if (!isAllowed) return false;
    counts.total++;
    if (test) counts.byTest.set(test, inTest + 1);
    return true;
  }

  async #stopWatching(probe: Probe, halt: Halt): Promise<void> {
    this.#findings.noteCap(probe);
    this.#getOpenCalls(probe, halt)?.abandon(halt.frames.length);
    if (halt.setDisabled) await halt.setDisabled(listBreakpoints(probe), true);
    else this.#dropped.add(probe);
  }

  #getOpenCalls({ breakpoint: { spec } }: Probe, { thread }: Halt): OpenCalls | undefined {
    if (!spec.function) return undefined;
    const key = `${spec.id} ${thread}`;
    const calls = this.#calls.get(key) ?? new OpenCalls(spec.function, spec.condition !== undefined);
    this.#calls.set(key, calls);
    return calls;
  }

  #readLocals(halt: Halt, frame: number, mentioned: ReadonlySet<string>): Promise<Variable[] | undefined> {
    return halt.locals(frame, mentioned).catch((error) => {
      this.#findings.notes.add(`Some values could not be read. ${requireFailure(error).message}`);
      return undefined;
    });
  }
}

function listBreakpoints({ breakpoint, exit }: Probe): Breakpoint[] {
  return exit ? [breakpoint, exit] : [breakpoint];
}

function requireFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

interface OpenCall {
  hit: Hit;
  /** How many own frames the stack had when it started. */
  depth: number;
}

/**
 * One thread's recorded calls of a function that have not been seen to return. V8 gives a call no identity, so a
 * plain call is known by its depth, and one that can be suspended by its arguments. A call has a `result` here only
 * if an exception was thrown within it, which it may yet catch.
 */
class OpenCalls {
  readonly #function: SourceFunction;
  /** Calls for which the condition was false return too. */
  readonly #isConditional: boolean;
  #calls: OpenCall[] = [];

  constructor(definition: SourceFunction, isConditional: boolean) {
    this.#function = definition;
    this.#isConditional = isConditional;
  }

  get isEmpty(): boolean {
    return this.#calls.length === 0;
  }

  open(hit: Hit, depth: number): void {
    // An open call at this depth or deeper must have ended by throwing.
    const live = this.#calls.filter((call) => this.#function.canSuspend || call.depth < depth);
    this.#calls = [...live, { hit, depth }].slice(-MAX_OPEN);
  }

  close(hit: Hit): void {
    this.#calls = this.#calls.filter((call) => call.hit !== hit);
  }

  /** Stops tracking. A call still on the stack may yet catch its exception, so its `<threw>` result is cleared. */
  abandon(depth: number): void {
    for (const call of this.#calls) if (call.depth < depth) call.hit.result = undefined;
    this.#calls = [];
  }

  /** The hit of the call that a frame of a halt belongs to, unless that is in doubt. */
  async find(halt: Halt, frame: number): Promise<Hit | undefined> {
    const { canSuspend, parameters, reassigned } = this.#function;
    const possible = this.#calls
      .filter(({ hit, depth }) => (canSuspend ? hit.test === halt.test : depth === halt.frames.length - frame))
      .map(({ hit }) => hit);
    const [first] = possible;
    const mayBeUnrecorded = this.#isConditional && (canSuspend || first?.result !== undefined);
    if (!first || (possible.length === 1 && !mayBeUnrecorded)) return first;

    const unchanged = parameters.filter((name) => !reassigned.includes(name));
    if (mayBeUnrecorded && unchanged.length === 0) return undefined;
    const now = serialiseVariables(await halt.locals(frame, new Set()), unchanged);
    const matching = possible.filter(({ locals }) => serialiseVariables(locals, unchanged) === now);
    const unfailed = matching.filter(({ result }) => !result);
    const likely = unfailed.length > 0 ? unfailed : matching;
    const distinct = new Set(likely.map(({ locals }) => serialiseVariables(locals, parameters)));
    return distinct.size === 1 ? likely[0] : undefined;
  }
}

function serialiseVariables(variables: Variable[], names: string[]): string {
  return JSON.stringify(names.map((name) => variables.find((variable) => variable.name === name)));
}
