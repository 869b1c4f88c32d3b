import { AsyncResource, createHook, executionAsyncResource } from "node:async_hooks";
import { watchTests } from "../../../trace/node/tests/index.ts";
import { isObject, type RunningTest, read } from "../../../trace/node/tests/listener.ts";
import { TEST_CONTROL, TEST_EVENT, type TestEvent } from "./settings.ts";

const MESSAGE_CHARS = 4_000;
/** Taken now, since tests replace globals. */
const { stringify } = JSON;

/** Tells the relay of each test that starts or ends in this thread, and answers which one is running. */
export function reportTests(): void {
  const send: unknown = Reflect.get(globalThis, TEST_EVENT);
  if (typeof send !== "function") return;
  Reflect.deleteProperty(globalThis, TEST_EVENT);

  const running = new Map<RunningTest, number>();
  /** For each async resource, the test that it descends from. Under node:test that is itself such a resource. */
  const owners = new WeakMap<object, object>();
  let lastId = 0;
  /** The test that failed last, until another starts. */
  let justFailed: RunningTest | undefined;
  let mustPause = false;

  const report = (event: TestEvent): void => {
    send(stringify(event));
    // A runner may kill this process as soon as it has a result, so a failure must reach the relay first.
    if (!mustPause && event.status !== "failed") return;
    mustPause = false;
    // biome-ignore lint/suspicious/noDebugger: the relay goes on from this pause once it has acted on the event
    debugger;
  };

  const findCurrent = (): number | undefined => {
    const owner = owners.get(executionAsyncResource());
    // tape goes on after a failed assertion. What follows is not part of the failure, or of the test around it.
    if (owner && owner === justFailed) return undefined;
    const tests = [...running.keys()];
    const innermost = tests.filter(({ name }) => !tests.some((other) => other.name.startsWith(`${name} > `)));
    // A server descends from the test that started it, so descent decides only between concurrent tests.
    const isOwner = (test: RunningTest): boolean =>
      test === owner || (owner instanceof AsyncResource && ` > ${test.name}`.endsWith(` > ${read(owner, "name")}`));
    const [test, rival] = innermost.length === 1 ? innermost : innermost.filter(isOwner);
    return test && !rival ? running.get(test) : undefined;
  };

  const control = { findCurrent, pauseAtNextEvent: () => (mustPause = true) };
  Object.defineProperty(globalThis, Symbol.for(TEST_CONTROL), { value: control, configurable: true });
  createHook({
    init(_id, type, _trigger, resource) {
      const owner = type === "Test" ? resource : lastId > 0 && owners.get(executionAsyncResource());
      if (owner) owners.set(resource, owner);
    },
  }).enable();
  watchTests(
    {
      start(test) {
        running.set(test, ++lastId);
        justFailed = undefined;
        owners.set(executionAsyncResource(), test);
        report({ id: lastId, name: test.name, status: "running" });
      },
      end(test, status, error) {
        const id = running.get(test) ?? ++lastId;
        running.delete(test);
        if (status === "failed") justFailed = test;
        report({ id, name: test.name, status, failure: status === "failed" ? describeError(error) : undefined });
      },
    },
    globalThis,
  );
}

function describeError(error: unknown): TestEvent["failure"] {
  try {
    const [type, message] = isObject(error) ? [read(error, "name"), read(error, "message")] : [undefined, error];
    if (typeof message !== "string") return undefined;
    return { type: typeof type === "string" ? type : "Error", message: message.slice(0, MESSAGE_CHARS) };
  } catch {
    // A getter of the program's threw.
    return undefined;
  }
}
