import type { CallRecord, Snapshot, Step } from "../format.ts";
import { BOUNDS } from "../plan.ts";
import { decodeSiteLine } from "../site.ts";
import { snapshot } from "./snapshot.ts";
import { isObject } from "./tests/listener.ts";
import type { Hits, Unit } from "./unit.ts";

/** Past this many steps in one call, a test that was not chosen records only which sites ran. */
const UNCHOSEN_STEPS = 5_000;
/** The recording is saved once in this many steps, so that an endless loop leaves one. */
const CHECK_STEPS = 1 << 22;

/** What the calls of one thread share. */
export interface Thread {
  time: number;
  /** The call whose code is running. */
  current: Call | undefined;
  startStatement(call: Call, site: number): void;
  /** Called when the project's code is left, and now and then while it is not. */
  save(): void;
  /** The program's own RangeError, for a stack that overflowed inside the recorder. */
  translate(error: unknown): unknown;
}

/** An object's snapshot, taken when it was seen. Other values are held as they are, and read if the test fails. */
class EagerSnapshot {
  readonly #snapshot: Snapshot;

  constructor(value: object) {
    this.#snapshot = snapshot(value);
  }

  /** `instanceof` would run a proxy's trap. */
  static resolve(kept: unknown): Snapshot {
    return isObject(kept) && #snapshot in kept ? kept.#snapshot : snapshot(kept);
  }
}

/** Instrumented code calls these methods. This base class only counts a call, and the sites that it ran. */
export class CountedCall {
  protected readonly hits: Hits;
  protected readonly thread: Thread;

  constructor(thread: Thread, hits: Hits) {
    this.thread = thread;
    this.hits = hits;
  }

  at(site: number): void {
    this.hits.sites.add(site);
    if (++this.thread.time % CHECK_STEPS === 0) this.thread.save();
  }

  statement(site: number): void {
    this.at(site);
  }

  test<T>(site: number, outcome: T): T {
    this.at(outcome ? site + 1 : site);
    return outcome;
  }

  set<T>(_name: string, value: T): T {
    return value;
  }

  ret<T>(value: T): T {
    return value;
  }

  pause<T>(value: T): T {
    return value;
  }

  resume<T>(value: T): T {
    return value;
  }

  fail(error: unknown): unknown {
    return this.thread.translate(error);
  }

  exit(): void {}
}

/** One call of one of the project's functions, with its values and the steps that it took. */
export class Call extends CountedCall {
  readonly key: string;
  readonly unit: Unit;
  readonly startedAt: number;
  readonly parent: Call | undefined;
  /** Its parent scheduled it, and did not call it. */
  readonly isCallback: boolean;
  /** Whether its objects are copied when they are seen, which costs far more than keeping a reference. */
  readonly isEager: boolean;
  #site = 0;
  readonly #from: number;
  readonly #depth: number;
  readonly #clock: number;
  readonly #args: unknown[];
  readonly #self: unknown;
  #result: unknown;
  #hasThrown = false;
  #endedAt: number | undefined;
  #steps: { at: number; site: number; name?: string; value?: unknown }[] = [];
  #skippedSteps = 0;
  /** What was running when this call last got control. */
  #interrupted: Call | undefined;
  #isRunning = true;

  constructor(thread: Thread, hits: Hits, unit: Unit, cause: Call | undefined, args: unknown[], self: unknown) {
    super(thread, hits);
    const parent = thread.current ?? cause;
    this.key = hits.key;
    this.unit = unit;
    this.startedAt = ++thread.time;
    // A callback that schedules itself again would otherwise keep every earlier one alive.
    this.parent = parent && parent.#depth < BOUNDS.depth ? parent : undefined;
    this.#depth = this.parent ? this.parent.#depth + 1 : 0;
    this.#from = parent ? parent.#site : 0;
    this.isCallback = thread.current === undefined && cause !== undefined;
    this.isEager = hits.count <= BOUNDS.firstCalls && unit.mayRead();
    this.#clock = hits.count <= BOUNDS.firstCalls ? Date.now() : 0;
    this.#args = this.isEager ? copy(args, (each) => this.#keep(each)) : args;
    this.#self = this.#keep(self);
    this.#interrupted = thread.current;
    thread.current = this;
  }

  override at(site: number): void {
    // A rejected `await` resumes in a `catch` block, without passing through `resume`.
    if (!this.#isRunning) this.resume(undefined);
    super.at(site);
    this.#site = site;
    if (this.#mayStep()) this.#steps.push({ at: this.thread.time, site });
  }

  override statement(site: number): void {
    if (!this.#isRunning) this.resume(undefined);
    this.thread.startStatement(this, site);
    this.at(site);
  }

  override set<T>(name: string, value: T): T {
    if (!this.#mayStep()) return value;
    const kept = this.#skippedSteps === 0 ? this.#keep(value) : value;
    this.#steps.push({ at: ++this.thread.time, site: this.#site, name, value: kept });
    return value;
  }

  override ret<T>(value: T): T {
    this.#result = this.#keep(value);
    return value;
  }

  override pause<T>(value: T): T {
    this.#leave();
    return value;
  }

  override resume<T>(value: T): T {
    if (this.#isRunning) return value;
    this.#isRunning = true;
    this.#interrupted = this.thread.current;
    this.thread.current = this;
    return value;
  }

  override fail(error: unknown): unknown {
    const thrown = super.fail(error);
    this.#hasThrown = true;
    this.#result = this.#keep(thrown);
    this.unit.noteThrow(this, thrown, this.thread.time);
    return thrown;
  }

  override exit(): void {
    this.#endedAt = ++this.thread.time;
    this.#leave();
  }

  toRecord(withSteps: boolean): CallRecord {
    const outcome = this.#endedAt === undefined ? undefined : EagerSnapshot.resolve(this.#result);
    const steps = (withSteps ? this.#steps : []).map(
      ({ at, site, name, value }): Step =>
        name === undefined ? { at, site } : { at, site, name, value: EagerSnapshot.resolve(value) },
    );
    return {
      fn: this.key,
      at: this.startedAt,
      end: this.#endedAt,
      clock: this.#clock || Date.now(),
      parent: this.parent?.startedAt,
      isCallback: this.isCallback || undefined,
      from: decodeSiteLine(this.#from) || undefined,
      self: this.#self === undefined ? undefined : EagerSnapshot.resolve(this.#self),
      args: copy(this.#args, EagerSnapshot.resolve),
      [this.#hasThrown ? "threw" : "result"]: outcome,
      steps,
      skippedSteps: this.#skippedSteps || undefined,
      isLate: !this.isEager || undefined,
    };
  }

  #leave(): void {
    if (!this.#isRunning) return;
    this.#isRunning = false;
    this.thread.current = this.#interrupted;
    this.#interrupted = undefined;
    if (!this.thread.current) this.thread.save();
  }

  /** Makes room by dropping steps from the middle. */
  #mayStep(): boolean {
    if (this.#steps.length < 2 * BOUNDS.steps) return true;
    if (this.#skippedSteps >= UNCHOSEN_STEPS && !this.unit.mayExceedLimit()) return false;
    this.#skippedSteps += this.#steps.splice(BOUNDS.steps / 2, BOUNDS.steps).length;
    return true;
  }

  #keep(value: unknown): unknown {
    return this.isEager && isObject(value) && this.unit.mayRead() ? new EagerSnapshot(value) : value;
  }
}

/** The array was made by the program, so its methods are the program's, which a test may have replaced. */
function copy<T>(array: unknown[], change: (each: unknown) => T): T[] {
  const copied: T[] = [];
  for (let index = 0; index < array.length; index++) copied.push(change(array[index]));
  return copied;
}
