// mocha and tape report through an EventEmitter. Each is found when its reporter first listens to it.

import { EventEmitter } from "node:events";
import { listAncestors, read, type TestListener, TestTracker } from "./listener.ts";

type Listen = (event: string, handler: (first: unknown, second: unknown) => void) => void;

export function watchEmitters(listener: TestListener): void {
  const { on, prependListener } = EventEmitter.prototype;
  const seen = new WeakSet<object>();
  const watchTape = createTapeWatcher(listener);
  EventEmitter.prototype.on = EventEmitter.prototype.addListener = new Proxy(on, {
    apply(target, emitter: EventEmitter, args: unknown[]): unknown {
      const isMocha = args[0] === "test end" && typeof read(emitter, "runTests") === "function";
      const isTape = args[0] === "prerun" && typeof read(emitter, "_assert") === "function";
      if ((isMocha || isTape) && !seen.has(emitter)) {
        seen.add(emitter);
        const listen: Listen = (event, handler) => void prependListener.call(emitter, event, handler);
        if (isMocha) watchMocha(listen, listener);
        else watchTape(emitter, listen);
      }
      return Reflect.apply(target, emitter, args);
    },
  });
}

function watchMocha(listen: Listen, listener: TestListener): void {
  const tests = new TestTracker(listener, (test) => listAncestors(test, "parent").map((each) => read(each, "title")));
  listen("test", (test) => tests.start(test, read(test, "file")));
  listen("pass", (test) => tests.end(test, "passed"));
  listen("pending", (test) => tests.end(test, "skipped"));
  listen("retry", (test) => tests.end(test, "skipped"));
  // When a `beforeEach` hook fails, the test that it ran for has started.
  listen("fail", (test, error) => tests.fail(tests.running[0] ?? test, read(test, "file"), error));
}

function createTapeWatcher(listener: TestListener): (test: object, listen: Listen) => void {
  const names = new WeakMap<object, unknown[]>();
  const tests = new TestTracker(listener, (test) => (test instanceof EventEmitter && names.get(test)) || []);
  return (test, listen) => {
    if (!names.has(test)) names.set(test, [read(test, "name")]);
    let hasFailed = false;
    listen("test", (child) => {
      if (child instanceof EventEmitter) names.set(child, [...(names.get(test) ?? []), read(child, "name")]);
    });
    listen("prerun", () => tests.start(test, undefined));
    listen("result", (result) => {
      if (hasFailed || read(result, "ok") !== false || read(result, "todo") || read(result, "skip")) return;
      hasFailed = true;
      const [name, operator, actual, expected] = ["name", "operator", "actual", "expected"].map((key) =>
        read(result, key),
      );
      const isThrown = operator === "error" || read(actual, "stack") !== undefined;
      tests.fail(test, undefined, isThrown ? actual : { name: "AssertionError", message: name, actual, expected });
    });
    listen("end", () => tests.end(test, read(test, "_skip") ? "skipped" : "passed"));
  };
}
