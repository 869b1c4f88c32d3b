import * as z from "zod";
import { parseJson } from "../../../core/json.ts";
import type { Test } from "../debuggee.ts";
import { TEST_CONTROL, TEST_EVENT, type TestEvent } from "./agent/settings.ts";
import { type Channel, Evaluated } from "./protocol.ts";

const Event: z.ZodType<TestEvent> = z.object({
  id: z.number(),
  name: z.string(),
  status: z.enum(["running", "passed", "failed", "skipped"]),
  failure: z.object({ type: z.string(), message: z.string() }).optional(),
});
const Called = z.object({ name: z.literal(TEST_EVENT), payload: z.string() });

/** The tests of one thread, as its agent reports them. */
export class Tests {
  readonly #channel: Channel;
  readonly #running = new Map<unknown, Test>();

  constructor(channel: Channel, onTest: (test: Test) => void) {
    this.#channel = channel;
    channel.on("Runtime.bindingCalled", Called, ({ payload }) => {
      const event = parseJson(Event, payload);
      if (!event) return;
      const { id, ...news } = event;
      const test: Test = Object.assign(this.#running.get(id) ?? {}, news);
      if (test.status === "running") this.#running.set(id, test);
      else this.#running.delete(id);
      onTest(test);
    });
  }

  /** Must come before the agent starts, which watches tests only if it has been asked. */
  start(): Promise<void> {
    return this.#channel.post("Runtime.addBinding", { name: TEST_EVENT });
  }

  /** The test that the paused code belongs to. */
  async findCurrent(): Promise<Test | undefined> {
    return this.#running.size === 0 ? undefined : this.#running.get(await this.#ask("findCurrent"));
  }

  /** Makes the thread pause after the next start or end of a test, so that breakpoints can be placed in time. */
  async pauseAtNextEvent(): Promise<void> {
    await this.#ask("pauseAtNextEvent");
  }

  async #ask(method: string): Promise<unknown> {
    const expression = `this[Symbol.for(${JSON.stringify(TEST_CONTROL)})].${method}()`;
    const answer = this.#channel.ask("Runtime.evaluate", { expression, silent: true }, Evaluated);
    return (await answer.catch(() => undefined))?.result.value;
  }
}
