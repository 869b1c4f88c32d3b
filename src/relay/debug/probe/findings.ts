import { parsePath } from "../../../core/debug/path.ts";
import { plain, type Value, type Variable } from "../../../core/debug/value.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Frame, Test, Thrown } from "../debuggee.ts";
import type { SourceLines } from "../source-lines.ts";

const FIRST_HITS = 5;
const LAST_HITS = 3;
const CHANGE_HITS = 3;

/**
 * Limits for one run. Past them, a probe or a line that throws is no longer watched. Any test may still fail, so after
 * `hits` each test gets `hitsPerTest` more, and after `manyHits` it gets `leastHitsPerTest`.
 */
export const CAPS = {
  hits: 500,
  hitsPerTest: 30,
  manyHits: 2_000,
  leastHitsPerTest: 3,
  throwsPerPlace: 100,
  throws: 1_000,
  framesWithLocals: 4,
  frames: 12,
} as const;

const KEPT_THROWS = 200;
const KEPT_FAILURES = 50;

export interface Probe {
  breakpoint: Breakpoint;
  expressions: string[];
  /** The paths of values to show whole. */
  whole?: string[] | undefined;
  /** For a function's probe: where its calls return. */
  exit?: Breakpoint | undefined;
}

export interface Hit {
  /** Counts the probe's recorded hits, from 1. */
  number: number;
  test?: Test | undefined;
  locals: Variable[];
  /** Each is named by its expression. One that threw is a plain value that says so. */
  expressions: Variable[];
  /** What a probed function's call went on to return, or a plain value that says what it threw. */
  result?: Value | undefined;
}

export interface Throw extends Thrown {
  /** Own code only, innermost first. The first few have their locals. */
  frames: (Frame & { locals?: Variable[] | undefined })[];
  test?: Test | undefined;
}

/** What a probed run has shown so far, in bounded memory. */
export class Findings {
  readonly throws: Throw[] = [];
  readonly notes = new Set<string>();
  /** In the order in which they ended. */
  readonly failed: Test[] = [];
  /** How many hits each probe had when it reached its cap. */
  readonly capped = new Map<Probe, number>();
  hasTests = false;
  readonly #all = new Map<Probe, HitHistory>();
  /** Kept only for tests that have failed or are still running. */
  readonly #byTest = new Map<Test, Map<Probe, HitHistory>>();
  readonly #withoutTest = new Map<Probe, HitHistory>();
  readonly #lastPassing = new Map<Probe, Hit>();

  /** Called as a test starts, and again when it has ended. */
  noteTest(test: Test): void {
    this.hasTests = true;
    if (test.status === "running") return;
    if (test.status === "failed" && this.failed.length < KEPT_FAILURES) {
      this.failed.push(test);
      return;
    }
    for (const [probe, { kept }] of test.status === "passed" ? (this.#byTest.get(test) ?? []) : []) {
      for (const hit of kept.slice(-1)) this.#lastPassing.set(probe, hit);
    }
    this.#byTest.delete(test);
  }

  noteCap(probe: Probe): void {
    if (!this.capped.has(probe)) this.capped.set(probe, probe.breakpoint.hits);
  }

  addHit(probe: Probe, seen: Omit<Hit, "number">): Hit {
    const hit = { ...seen, number: ++probe.breakpoint.hits };
    addTo(this.#all, probe, hit);
    if (!hit.test) addTo(this.#withoutTest, probe, hit);
    else if (hit.test.status === "running") {
      const histories = this.#byTest.get(hit.test) ?? new Map<Probe, HitHistory>();
      this.#byTest.set(hit.test, histories);
      addTo(histories, probe, hit);
    }
    return hit;
  }

  /** The hits that were kept for a probe, across all tests. */
  listHits(probe: Probe): Hit[] {
    return this.#all.get(probe)?.kept ?? [];
  }

  /**
   * The hits most worth showing first. Those of `primary` lead. If it has none, those with no test may be its own,
   * from a hook or a child process. Next come other tests that failed or never ended, and a passing test's hit.
   */
  rankHits(probe: Probe, primary: Test | undefined): Hit[] {
    const tests = new Set([...(primary ? [primary] : []), ...this.failed, ...this.#byTest.keys()]);
    const histories = [...tests].flatMap((test) => this.#byTest.get(test)?.get(probe) ?? []);
    const standIn = primary && !this.#byTest.get(primary)?.has(probe) && this.#withoutTest.get(probe);
    const [lead, ...others] = standIn ? [standIn, ...histories] : histories;
    if (!lead) return this.#all.get(probe)?.ranked ?? [];
    const { ranked } = lead;
    const passing = this.#lastPassing.get(probe);
    const failing = others.slice(0, 2).flatMap(({ kept }) => kept.slice(-1));
    return [...ranked.slice(0, 3), ...(passing ? [passing] : []), ...failing, ...ranked.slice(3)];
  }

  /** A rethrown exception keeps the frames of its first throw. */
  addThrow(thrown: Throw): void {
    const earlier = this.throws.findLast(({ identity }) => identity !== undefined && identity === thrown.identity);
    if (earlier && earlier.test === thrown.test && !isSamePlace(earlier.frames[0], thrown.frames[0])) {
      earlier.isUncaught ||= thrown.isUncaught;
      return;
    }
    this.throws.push(thrown);
    if (this.throws.length <= KEPT_THROWS) return;
    const spare = this.throws.findIndex((each, at) => at >= KEPT_THROWS / 4 && !this.#isLastOfFailedTest(each));
    this.throws.splice(spare, 1);
  }

  /** Whether it is the last exception of a test that failed. */
  #isLastOfFailedTest(thrown: Throw): boolean {
    const { test } = thrown;
    return !!test && this.failed.includes(test) && this.throws.findLast((each) => each.test === test) === thrown;
  }
}

/** The placeholder value of an expression or a call that threw. */
export function createThrewValue(error: string): Value {
  return plain(`<threw ${error}>`);
}

function addTo(histories: Map<Probe, HitHistory>, probe: Probe, hit: Hit): void {
  const history = histories.get(probe) ?? new HitHistory();
  histories.set(probe, history);
  history.add(hit);
}

function isSamePlace(a: Frame | undefined, b: Frame | undefined): boolean {
  return a?.path === b?.path && a?.line === b?.line;
}

/** The variables that matter most for a probe at `place`, in order of importance. */
export async function listMentioned(
  { breakpoint: { spec }, whole = [] }: Probe,
  place: Pick<Frame, "path" | "line">,
  sources: SourceLines,
): Promise<Set<string>> {
  const { function: definition } = spec;
  const inCode = definition
    ? await sources.listNamesBetween(place.path, definition.start.line, definition.lastLine)
    : await sources.listNamesNear(place);
  return new Set([...whole.flatMap((path) => parsePath(path).slice(0, 1)), ...inCode]);
}

/** Keeps the first few hits, the last few, and a few at which a value changed for the first time. */
class HitHistory {
  readonly kept: Hit[] = [];
  readonly #changeHits = new Set<Hit>();
  /** The paths of the values that have changed so far. */
  readonly #varying = new Set<string>();

  add(hit: Hit): void {
    const { kept } = this;
    const changed = listValuePaths(findChangedVariables(hit.locals, kept.at(-1)?.locals ?? hit.locals));
    const isNewChange = kept.length >= FIRST_HITS && changed.some((path) => !this.#varying.has(path));
    if (isNewChange && this.#changeHits.size < CHANGE_HITS) this.#changeHits.add(hit);
    for (const path of changed) this.#varying.add(path);
    kept.push(hit);

    const at = kept.length - 1 - LAST_HITS;
    const leaving = kept[at];
    if (at >= FIRST_HITS && leaving && !this.#changeHits.has(leaving)) kept.splice(at, 1);
  }

  /** The last hit, the first, those where a value first changed, and then the rest from the end backwards. */
  get ranked(): Hit[] {
    const { kept } = this;
    return [...new Set([...kept.slice(-1), ...kept.slice(0, 1), ...this.#changeHits, ...kept.toReversed()])];
  }
}

/** The variables that differ from `before`. A record keeps only the members that differ. */
export function findChangedVariables(now: Variable[], before: Variable[]): Variable[] {
  const earlier = new Map(before.map(({ name, value }) => [name, value]));
  return now.flatMap(({ name, value }) => {
    const was = earlier.get(name);
    return JSON.stringify(was) === JSON.stringify(value) ? [] : [{ name, value: keepChangedMembers(value, was) }];
  });
}

function keepChangedMembers(value: Value, was: Value | undefined): Value {
  if (value.kind !== "record" || !value.members || !was?.members) return value;
  const members = findChangedVariables(value.members, was.members);
  return { ...value, members, omitted: (value.omitted ?? 0) + value.members.length - members.length };
}

/** Paths such as `order.state`. A list or a map is one path, since its keys come and go. */
function listValuePaths(variables: Variable[]): string[] {
  return variables.flatMap(({ name, value: { kind, text, members } }) =>
    kind === "record" && members && !text.endsWith(")")
      ? listValuePaths(members).map((path) => `${name}.${path}`)
      : [name],
  );
}
