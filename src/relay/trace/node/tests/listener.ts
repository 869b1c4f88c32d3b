export interface RunningTest {
  /** Its suites and its own name, joined by " > ". */
  name: string;
  /** Absolute, where the runner says. */
  file: string | undefined;
}

export type TestStatus = "passed" | "failed" | "skipped";

/** Tests can nest and overlap. One that fails outside any test, as a hook does, ends without having started. */
export interface TestListener {
  start(test: RunningTest): void;
  /** Called once. A test that goes on after a failed assertion, as tape's do, ends at that assertion. */
  end(test: RunningTest, status: TestStatus, error?: unknown): void;
}

/** A member of a runner's own object, whose shape is no part of its public interface. */
export function read(value: unknown, ...path: string[]): unknown {
  return path.reduce((each, key) => (isObject(each) ? Reflect.get(each, key) : undefined), value);
}

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** Follows a runner's own test objects, and tells a listener of each start and each end once. */
export class TestTracker {
  readonly #listener: TestListener;
  readonly #running = new Map<unknown, RunningTest>();
  readonly #listNames: (test: unknown) => unknown[];

  /** `listNames` gives a test's suites, outermost first, and then its own name. */
  constructor(listener: TestListener, listNames: (test: unknown) => unknown[]) {
    this.#listener = listener;
    this.#listNames = listNames;
  }

  get running(): unknown[] {
    return [...this.#running.keys()];
  }

  start(test: unknown, file: unknown): void {
    if (this.#running.has(test)) return;
    const running = this.#describe(test, file);
    this.#running.set(test, running);
    this.#listener.start(running);
  }

  end(test: unknown, status: TestStatus, error?: unknown): void {
    const running = this.#running.get(test);
    this.#running.delete(test);
    if (running) this.#listener.end(running, status, error);
  }

  /** Also for what never started. */
  fail(test: unknown, file: unknown, error: unknown): void {
    if (this.#running.has(test)) this.end(test, "failed", error);
    else this.#listener.end(this.#describe(test, file), "failed", error);
  }

  #describe(test: unknown, file: unknown): RunningTest {
    const names = this.#listNames(test).filter((name) => typeof name === "string" && name !== "");
    return { name: names.join(" > "), file: typeof file === "string" ? file : undefined };
  }
}

/** `test` and its parents under `key`, outermost first. */
export function listAncestors(test: unknown, key: string): unknown[] {
  return isObject(test) ? [...listAncestors(read(test, key), key), test] : [];
}

/** For a runner whose tests have a `name` and a `parent`, under a root suite whose name is left out. */
export function listNamesBelowRoot(test: unknown): unknown[] {
  const [, ...named] = listAncestors(test, "parent");
  return named.map((each) => read(each, "name"));
}
