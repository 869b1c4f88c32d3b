import { createHook } from "node:async_hooks";
import { watchEmitters } from "./emitters.ts";
import { watchJest } from "./jest.ts";
import { isObject, type TestListener } from "./listener.ts";
import { createNodeTestWatcher } from "./node-test.ts";
import { createVitestWatcher } from "./vitest.ts";

/**
 * Tells which tests start and how they end in this thread, under mocha, tape, jest, vitest and node:test. It must be
 * called from a preload. `global` is the thread's own global object.
 */
export function watchTests(listener: TestListener, global: object): void {
  watchEmitters(listener);
  watchJest(listener);
  const [watchNodeTest, watchVitest] = [createNodeTestWatcher(listener), createVitestWatcher(listener)];
  let vitestState: unknown;
  createHook({
    init(_id, type, _trigger, resource) {
      if (type === "Test") watchNodeTest(resource);
      // Nothing announces this global, and some promise is always made between its definition and the first test.
      const state: unknown = Reflect.get(global, "__vitest_worker__");
      if (state === vitestState) return;
      vitestState = state;
      if (isObject(state)) watchVitest(state);
    },
  }).enable();
}
