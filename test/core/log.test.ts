import { expect, onTestFinished, test, vi } from "vitest";
import { Failure } from "../../src/core/failure.ts";
import { describeForLog, logDefect } from "../../src/core/log.ts";

test("a defect's own frames are logged, and not those of a user's trace that its message quotes", () => {
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const trace = "TypeError: no zebra\n    at feed (/home/zebra/zoo.js:3:9)\r\n    at /home/zebra/main.js:1:1";

  logDefect("http", new RangeError(`Cannot read ${trace}`));

  const [[line]] = printed.mock.calls;
  expect(JSON.parse(line)).toMatchObject({ type: "RangeError", stack: expect.stringContaining("log.test.ts") });
  expect(line).not.toContain("zebra");
});

test("a delay's reason is a failure's message, and only the type of anything else", () => {
  expect(describeForLog(new Failure("unavailable", "The database is not answering."))).toBe(
    "The database is not answering.",
  );
  expect(describeForLog(new SyntaxError('Unexpected token in "a user\'s text"'))).toBe("SyntaxError");
});
