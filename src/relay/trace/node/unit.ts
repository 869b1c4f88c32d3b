import type { CallRecord, Coverage, SegmentRecord } from "../format.ts";
import { BOUNDS } from "../plan.ts";
import { Call, CountedCall, type Thread } from "./call.ts";
import { isAssertionError, snapshotCount } from "./snapshot.ts";
import type { RunningTest } from "./tests/listener.ts";

/** How many values may be copied when seen: in an unchosen test, in all of a process's, and in a chosen one. */
const READS = { unchosen: 100_000, process: 1_500_000, chosen: 600_000 };
/** Past this many calls of one function in one statement, a test that was not chosen only counts them. */
const UNCHOSEN_CALLS = 2_000;
const KEPT_THROWS = 30;

/** One function during one statement of a test. */
export class Hits {
  readonly key: string;
  readonly sites = new Set<number>();
  readonly calls: Call[] = [];
  count = 0;
  counted: CountedCall | undefined;

  constructor(key: string) {
    this.key = key;
  }
}

interface Segment {
  at: number;
  /** A function's key, by which its file is known. */
  file: string | undefined;
  line: number;
  hits: Map<string, Hits>;
}

/** What one test has run so far, or what a thread has run outside tests. */
export class Unit {
  readonly test: RunningTest | undefined;
  readonly startedAt = Date.now();
  isComplete = true;
  callCount = 0;
  /** When an error last left a function of test code. */
  escapedAt: number | undefined;
  /** The code under test can catch an assertion's error, so that the test fails later with a different message. */
  firstAssertion: { error: unknown; at: number } | undefined;
  readonly #thread: Thread;
  readonly #isChosen: boolean;
  readonly #lastRead: number;
  readonly #segments: Segment[] = [];
  readonly #throwing: Call[] = [];
  #hits = new Map<string, Hits>();

  /** A unit that `isChosen` is recorded in full, whatever that costs in time. */
  constructor(thread: Thread, test: RunningTest | undefined, isChosen: boolean) {
    this.test = test;
    this.#thread = thread;
    this.#isChosen = isChosen;
    this.#lastRead = isChosen ? snapshotCount + READS.chosen : Math.min(snapshotCount + READS.unchosen, READS.process);
    this.startSegment(undefined, 0);
  }

  startSegment(file: string | undefined, line: number): void {
    const segments = this.#segments;
    if (segments.length >= 2 * BOUNDS.statements) segments.splice(BOUNDS.statements / 2, BOUNDS.statements);
    this.#hits = new Map();
    segments.push({ at: ++this.#thread.time, file, line, hits: this.#hits });
  }

  enter(key: string, cause: Call | undefined, args: unknown[], self: unknown): CountedCall {
    let hits = this.#hits.get(key);
    if (!hits) {
      hits = new Hits(key);
      this.#hits.set(key, hits);
    }
    this.callCount++;
    if (++hits.count > UNCHOSEN_CALLS && !this.mayExceedLimit()) {
      hits.counted ??= new CountedCall(this.#thread, hits);
      return hits.counted;
    }
    const call = new Call(this.#thread, hits, this, cause, args, self);
    const later = hits.count - 1 - BOUNDS.firstCalls;
    hits.calls[later < 0 ? hits.count - 1 : BOUNDS.firstCalls + (later % BOUNDS.lastCalls)] = call;
    return call;
  }

  mayRead(): boolean {
    if (snapshotCount < this.#lastRead) return true;
    this.mayExceedLimit();
    return false;
  }

  /** Called at a limit. Only a chosen unit may exceed it, and any other is marked incomplete. */
  mayExceedLimit(): boolean {
    this.isComplete &&= this.#isChosen;
    return this.#isChosen;
  }

  noteThrow(call: Call, error: unknown, at: number): void {
    // An error passes through each caller in turn, and those are kept as its parents.
    if (this.#throwing.at(-1)?.parent !== call && this.#throwing.push(call) > KEPT_THROWS) this.#throwing.shift();
    if (!call.key.startsWith("t")) return;
    this.escapedAt = at;
    if (call.parent?.key.startsWith("t") && !call.isCallback) return;
    if (isAssertionError(error)) this.firstAssertion ??= { error, at };
    // What runs next handles the error, and is no part of the statement that threw it.
    this.startSegment(undefined, 0);
  }

  listSegments(): SegmentRecord[] {
    return this.#segments.map(({ hits, ...place }) => ({ ...place, coverage: mergeCoverage(hits.values()) }));
  }

  get coverage(): Coverage {
    return mergeCoverage(this.#segments.flatMap(({ hits }) => [...hits.values()]));
  }

  /** The latest calls, and those that made them. */
  listCalls(): CallRecord[] {
    const kept = new Set<Call>();
    for (const latest of [...this.#throwing, ...this.#allCalls().reverse()]) {
      if (kept.size >= BOUNDS.calls) break;
      for (let call: Call | undefined = latest; call?.unit === this && !kept.has(call); call = call.parent)
        kept.add(call);
    }
    return [...kept].sort((a, b) => a.startedAt - b.startedAt).map((call) => call.toRecord(true));
  }

  /** The first call of each of the project's functions. */
  listFirstCalls(): Call[] {
    const calls = this.#allCalls().filter(({ key, isEager }) => isEager && key.startsWith("f"));
    return [...new Map(calls.reverse().map((call) => [call.key, call])).values()];
  }

  #allCalls(): Call[] {
    return this.#segments.flatMap(({ hits }) => [...hits.values()].flatMap(({ calls }) => calls));
  }
}

function mergeCoverage(all: Iterable<Hits>): Coverage {
  const merged = new Map<string, { count: number; sites: Set<number> }>();
  for (const { key, count, sites } of all) {
    if (!key.startsWith("f")) continue;
    const sum = merged.get(key) ?? { count: 0, sites: new Set() };
    merged.set(key, sum);
    sum.count += count;
    for (const site of sites) sum.sites.add(site);
  }
  return Object.fromEntries([...merged].map(([key, { count, sites }]) => [key, [count, ...sites]]));
}
