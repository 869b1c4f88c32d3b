import { createHook, executionAsyncResource } from "node:async_hooks";
import { join } from "node:path";
import { setTimeout } from "node:timers";
import { isMainThread } from "node:worker_threads";
import type { PassedRecord, Thrown, UnitRecord } from "../format.ts";
import { BOUNDS, type Plan } from "../plan.ts";
import { decodeSiteLine } from "../site.ts";
import type { Call, CountedCall, Thread } from "./call.ts";
import { appendLine, replaceFile, THREAD } from "./files.ts";
import { describeError, isAssertionError, readData } from "./snapshot.ts";
import type { RunningTest, TestListener, TestStatus } from "./tests/listener.ts";
import { Unit } from "./unit.ts";

const startTimer = setTimeout;
/** What has not ended is written this long after it last ran, since a server or a hung test ends by being killed. */
const SAVE_MS = { process: 40, test: 2_000 };
/** The time between two such writes, as a multiple of what the first took. */
const SAVE_PAUSE = 8;

/** The call and the test in which a callback was scheduled. */
interface Cause {
  call: Call | undefined;
  unit: Unit;
}

/** Records the project's calls in one thread, test by test. */
export class Recorder implements Thread, TestListener {
  time = 0;
  current: Call | undefined;
  readonly #plan: Plan;
  readonly #global: typeof globalThis;
  readonly #outside: Unit;
  readonly #running = new Map<RunningTest, Unit>();
  readonly #causes = new WeakMap<object, Cause>();
  readonly #numbers = new WeakMap<Unit, number>();
  readonly #saved = new WeakSet<Unit>();
  readonly #samples = new Map<string, number>();
  #latest: Unit;
  #testCount = 0;
  #failedCount = 0;
  #passedBytes = 0;
  #crash: Thrown | undefined;
  #saveAt = 0;
  #isSaveDue = false;

  constructor(plan: Plan, global: typeof globalThis) {
    this.#plan = plan;
    this.#global = global;
    this.#outside = this.#latest = new Unit(this, undefined, plan.recordsProcess);
    createHook({ init: (_id, _type, _trigger, resource) => this.#noteCause(resource) }).enable();
    global.process.on("uncaughtExceptionMonitor", (error) => {
      this.#crash = describeError(error, this.time);
    });
    global.process.on("exit", () => this.#saveUnfinished());
  }

  enter(key: string, args: unknown[], self?: unknown): CountedCall {
    const cause = this.current ? undefined : this.#causes.get(executionAsyncResource());
    const unit = this.#chooseUnit(this.current?.unit ?? cause?.unit);
    return unit.enter(key, cause?.unit === unit ? cause.call : undefined, args, self);
  }

  /** A statement outside any function. While a module is loaded by a call, it belongs to that call. */
  top(file: string, site: number): void {
    if (!this.current) this.#latest.startSegment(file, decodeSiteLine(site));
  }

  startStatement(call: Call, site: number): void {
    this.#chooseUnit(call.unit).startSegment(call.key, decodeSiteLine(site));
  }

  start(test: RunningTest): void {
    // A thread that has run no test yet looks like a worker that another thread's test started.
    if (this.#testCount === 0) this.#discardSaved(this.#outside);
    this.#latest = new Unit(this, test, this.#plan.tests.includes(test.name));
    this.#numbers.set(this.#latest, ++this.#testCount);
    this.#running.set(test, this.#latest);
    this.#saveAt = Date.now() + SAVE_MS.test;
  }

  end(test: RunningTest, status: TestStatus, error?: unknown): void {
    const unit = this.#running.get(test);
    this.#running.delete(test);
    this.#latest = [...this.#running.values()].at(-1) ?? this.#outside;
    if (unit && status === "passed") this.#writePassed(unit, test);
    if (unit && status !== "failed") this.#discardSaved(unit);
    if (status !== "failed") return;
    const { firstAssertion, escapedAt = this.time } = unit ?? this.#outside;
    // vitest reports a copy of the error, whose values it has turned into text.
    const isSame = readData(firstAssertion?.error, "message") === readData(error, "message");
    const cause = firstAssertion && (isSame || !isAssertionError(error)) ? firstAssertion : { error, at: escapedAt };
    const thrown = describeError(cause.error, cause.at);
    if (unit) this.#write(unit, thrown, ++this.#failedCount <= BOUNDS.failedTests);
    else this.#crash ??= thrown;
    // What a suite sets up for its tests is outside them.
    if (!unit || this.#failedCount === 1) this.#write(this.#outside, this.#crash, true);
  }

  save(): void {
    // A worker thread can be ended at any moment, with no event.
    const isUrgent = this.current !== undefined || (!isMainThread && this.#testCount === 0);
    if (isUrgent && Date.now() >= this.#saveAt) this.#saveUnfinished();
    else if (!this.#isSaveDue) this.#saveSoon();
  }

  translate(error: unknown): unknown {
    return readData(error, "constructor") === RangeError
      ? new this.#global.RangeError(String(readData(error, "message")))
      : error;
  }

  /** A server that one test started also serves the next, so calls from a test that has ended count for the latest. */
  #chooseUnit(unit: Unit | undefined): Unit {
    return unit === this.#latest || !unit?.test || !this.#running.has(unit.test) || this.#isParent(unit)
      ? this.#latest
      : unit;
  }

  #isParent({ test }: Unit): boolean {
    return this.#latest.test?.name.startsWith(`${test?.name} > `) ?? false;
  }

  #noteCause(resource: object): void {
    const call = this.current;
    const cause = call ? { call, unit: call.unit } : this.#causes.get(executionAsyncResource());
    if (cause) this.#causes.set(resource, cause);
  }

  #saveSoon(): void {
    this.#isSaveDue = true;
    const save = (): void => {
      this.#isSaveDue = false;
      if (Date.now() < this.#saveAt) this.#saveSoon();
      else this.#saveUnfinished();
    };
    startTimer(save, Math.max(SAVE_MS.process, this.#saveAt - Date.now())).unref();
  }

  #saveUnfinished(): void {
    const startedAt = Date.now();
    if (this.#latest.test) this.#write(this.#latest, this.#crash, true);
    if (this.#testCount === 0 ? this.time > 1 : this.#crash) this.#write(this.#outside, this.#crash, true);
    this.#saveAt = Date.now() + SAVE_PAUSE * (Date.now() - startedAt) + (this.#testCount > 0 ? SAVE_MS.test : 0);
  }

  #write(unit: Unit, error: Thrown | undefined, withCalls: boolean): void {
    const record: UnitRecord = {
      process: THREAD,
      name: unit.test?.name,
      file: unit.test?.file,
      hasFailed: error !== undefined,
      hasTests: this.#testCount > 0,
      startedAt: unit.startedAt,
      endedAt: Date.now(),
      isComplete: unit.isComplete && withCalls,
      callCount: unit.callCount,
      error,
      segments: unit.listSegments(),
      calls: withCalls ? unit.listCalls() : [],
    };
    this.#saved.add(unit);
    replaceFile(this.#nameFile(unit), JSON.stringify(record));
  }

  /** Empties what was written of a unit before it had ended. */
  #discardSaved(unit: Unit): void {
    if (this.#saved.delete(unit)) replaceFile(this.#nameFile(unit), "");
  }

  #nameFile(unit: Unit): string {
    return join(this.#plan.folder, `unit-${THREAD}-${this.#numbers.get(unit) ?? 0}.json`);
  }

  #writePassed(unit: Unit, { name, file }: RunningTest): void {
    if (this.#passedBytes > BOUNDS.passedBytes) return;
    const calls = unit.listFirstCalls().filter(({ key }) => {
      const count = this.#samples.get(key) ?? 0;
      return count < BOUNDS.samples && this.#samples.set(key, count + 1);
    });
    const record: PassedRecord = {
      name,
      file,
      coverage: unit.coverage,
      calls: calls.map((call) => call.toRecord(false)),
    };
    const line = JSON.stringify(record);
    this.#passedBytes += line.length;
    appendLine(join(this.#plan.folder, `passed-${THREAD}.jsonl`), line);
  }
}
