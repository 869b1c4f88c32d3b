import Module from "node:module";
import { isObject, listNamesBelowRoot, read, type TestListener, TestTracker } from "./listener.ts";

const RUNNER = /[\\/]jest-circus[\\/](?:build[\\/])?runner\.js$/;

/** jest-circus tells a test file's environment of every event, and its runner is given that environment. */
export function watchJest(listener: TestListener): void {
  const cache = read(Module, "_cache");
  if (!isObject(cache)) return;
  // A module enters the cache just before it loads. Wrapping the loader would add a frame to the program's own errors.
  const watcher = new Proxy(Object.create(null), {
    set(target, file, module: unknown, receiver): boolean {
      if (RUNNER.test(String(file)) && isObject(module)) wrapWhenLoaded(module, listener);
      return Reflect.set(target, file, module, receiver);
    },
  });
  Object.setPrototypeOf(cache, watcher);
}

function wrapWhenLoaded(module: object, listener: TestListener): void {
  const load = read(module, "load");
  if (typeof load !== "function") return;
  Reflect.set(module, "load", (file: string): void => {
    Reflect.apply(load, module, [file]);
    const runner = read(module, "exports", "default") ?? read(module, "exports");
    if (typeof runner === "function") Reflect.set(module, "exports", wrapRunner(runner, listener));
  });
}

function wrapRunner(runner: CallableFunction, listener: TestListener): unknown {
  return (...args: unknown[]): unknown => {
    const [, , environment, , file] = args;
    if (isObject(environment)) watchEnvironment(environment, file, listener);
    return Reflect.apply(runner, undefined, args);
  };
}

function watchEnvironment(environment: object, file: unknown, listener: TestListener): void {
  const tests = new TestTracker(listener, listNamesBelowRoot);
  const own = read(environment, "handleTestEvent");
  Reflect.set(environment, "handleTestEvent", (event: unknown, state: unknown): unknown => {
    const [name, test] = [read(event, "name"), read(event, "test")];
    if (name === "test_start") tests.start(test, file);
    if (name === "test_skip" || name === "test_todo") tests.end(test, "skipped");
    if (name === "test_done") {
      // Each is an error, or a pair of it and another that holds the place where the test was declared.
      const first = read(test, "errors", "0");
      tests.end(test, first === undefined ? "passed" : "failed", Array.isArray(first) ? (first[0] ?? first[1]) : first);
    }
    return typeof own === "function" ? Reflect.apply(own, environment, [event, state]) : undefined;
  });
}
