import { AsyncLocalStorage } from "node:async_hooks";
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
  const context = new AsyncLocalStorage<RunningTest>();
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
    const inherited = context.getStore();
    // tape goes on after a failed assertion. What follows is not part of the failure, or of the test around it.
    if (inherited && inherited === justFailed) return undefined;
    const tests = [...running.keys()];
    const innermost = tests.filter(({ name }) => !tests.some((other) => other.name.startsWith(`${name} > `)));
    // A server keeps the context of the test that started it, so the context decides only between concurrent tests.
    const test = innermost.length === 1 ? innermost[0] : inherited;
    return test && running.get(test);
  };

  const control = { findCurrent, pauseAtNextEvent: () => (mustPause = true) };
  Object.defineProperty(globalThis, Symbol.for(TEST_CONTROL), { value: control, configurable: true });
  watchTests(
    {
      start(test) {
        running.set(test, ++lastId);
        justFailed = undefined;
        context.enterWith(test);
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
    const [type, message] = isObject(error) ? [read(error, "name"), read(error, "message")] : [typeof error, error];
    if (typeof message !== "string") return undefined;
    return { type: typeof type === "string" ? type : "Error", message: message.slice(0, MESSAGE_CHARS) };
  } catch {
    // A getter of the program's threw.
    return undefined;
  }
}
