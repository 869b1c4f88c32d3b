import { expect, onTestFinished, test, vi } from "vitest";
import { logDefect } from "../../durable-objects/support/log.ts";

test("a defect's own frames are logged, and not those of a user's trace that its message quotes", () => {
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const trace = "TypeError: no zebra\n    at feed (/home/zebra/zoo.js:3:9)\r\n    at /home/zebra/main.js:1:1";

  logDefect("http", new RangeError(`Cannot read ${trace}`));

  const [[line]] = printed.mock.calls;
  expect(JSON.parse(line)).toMatchObject({ type: "RangeError", stack: expect.stringContaining("log.test.ts") });
  expect(line).not.toContain("zebra");
});
