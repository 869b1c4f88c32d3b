import { isObject, listAncestors, read, type TestListener, TestTracker } from "./listener.ts";

/** vitest keeps the running task in its worker's state, as `current`. The result is given each such state. */
export function createVitestWatcher(listener: TestListener): (state: object) => void {
  const tests = new TestTracker(listener, (test) =>
    listAncestors(test, "suite")
      .filter((task) => read(task, "filepath") === undefined)
      .map((task) => read(task, "name")),
  );
  const endFinished = (): void => {
    for (const test of tests.running) {
      const state = read(test, "mode") === "run" ? read(test, "result", "state") : "skip";
      if (state === "fail") tests.end(test, "failed", read(test, "result", "errors", "0"));
      else if (state !== "run" && state !== undefined) tests.end(test, state === "pass" ? "passed" : "skipped");
    }
  };
  return (state) => {
    let current = read(state, "current");
    Object.defineProperty(state, "current", {
      configurable: true,
      enumerable: true,
      get: () => current,
      set(task: unknown) {
        current = task;
        endFinished();
        if (isObject(task) && read(task, "type") === "test") tests.start(task, read(task, "file", "filepath"));
      },
    });
  };
}
