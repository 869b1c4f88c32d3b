import { listNamesBelowRoot, read, type TestListener, TestTracker } from "./listener.ts";

/** Each of node:test's tests is an async resource of the type `Test`. The result is given each as it is made. */
export function createNodeTestWatcher(listener: TestListener): (test: object) => void {
  const tests = new TestTracker(listener, listNamesBelowRoot);
  const end = (test: object): void => {
    const error = read(test, "error");
    const isOwnFailure = error && read(error, "failureType") !== "subtestsFailed" && !read(test, "isTodo");
    if (isOwnFailure) tests.end(test, "failed", read(error, "cause") ?? error);
    else tests.end(test, read(test, "passed") && !read(test, "skipped") ? "passed" : "skipped");
  };
  return (test) => {
    // Suites, hooks and whole files are subclasses.
    if (read(test, "constructor", "name") !== "Test") return;
    runBefore(test, "run", () => read(test, "parent") && tests.start(test, read(test, "loc", "file")));
    runBefore(test, "postRun", () => end(test));
  };
}

function runBefore(test: object, method: string, action: () => void): void {
  const original = read(test, method);
  if (typeof original !== "function") return;
  const value = (...args: unknown[]): unknown => {
    action();
    return Reflect.apply(original, test, args);
  };
  Object.defineProperty(test, method, { value, configurable: true, writable: true });
}
