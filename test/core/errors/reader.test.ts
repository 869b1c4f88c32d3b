import fc from "fast-check";
import { expect, test } from "vitest";
import { condense, LogReader, MAX_TEXT_LENGTH } from "../../../src/core/errors/log/reader.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";

const TRACE = "TypeError: total is not a function\n    at checkout (/app/src/cart.js:7:3)\n";
const numbered = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
const progress = (count: number): string => numbered(count, (index) => `copied file ${index} to the build folder`);
/** Differs from line to line in more than its digits. */
const nameOf = (index: number): string => index.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[Number(digit)]);

function read(log: string, pieceLength: number): string {
  const reader = new LogReader();
  for (let at = 0; at < log.length; at += pieceLength) reader.push(log.slice(at, at + pieceLength));
  return reader.text();
}

test("a short log comes back as it came", () => {
  const log = `\x1b[31m${TRACE}\r\n${progress(100)}no line end`;
  expect(read(log, 7)).toBe(log);
});

test("what is kept does not depend on the pieces, and is kept whole when it is read again", () => {
  const log = `${progress(9_000)}${TRACE}${"é😀".repeat(30_000)}\r\n${"\n".repeat(30_000)}${progress(3_000)}the end`;
  const kept = condense(log);
  expect(kept.length).toBeLessThanOrEqual(MAX_TEXT_LENGTH);
  expect(kept).toContain(TRACE);
  expect(kept.endsWith("the end")).toBe(true);
  expect(condense(kept) === kept).toBe(true);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 100_000 }), (pieceLength) => read(log, pieceLength) === kept),
    { seed: 1, numRuns: 12 },
  );
});

test.each([
  ["progress", progress(30_000)],
  ["one logged error, over and over", numbered(30_000, (index) => `ERROR retry ${index} was refused`)],
  ["passing tests about errors", numbered(30_000, (index) => `  ✓ throws an error for ${nameOf(index)}`)],
  ["one endless line", `${"x".repeat(2_000_000)}\n`],
])("an error is kept from the middle of %s", (_, noise) => {
  expect(recognise(noise + TRACE + noise).errors[0].message).toBe("total is not a function");
});

test("the errors of a step that passed make room for those of the step that failed", () => {
  const tolerated = numbered(20_000, (index) => `Error: no cache for ${nameOf(index)}`);
  const step = (script: string): string => `##[group]Run ${script}\n${script}\n##[endgroup]\n`;
  const failed = `${step("npm test")}${progress(9_000)}${TRACE}${progress(9_000)}##[error]Process completed with exit code 1.\n`;
  expect(condense(step("npm ci") + tolerated + failed + step("upload") + tolerated)).toContain(TRACE);
});

test("no cut leaves the body of a private key without its header", () => {
  const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2);
  const key = `${["-----BEGIN", "PRIVATE KEY-----"].join(" ")}\n${`${body}\n`.repeat(150)}-----END PRIVATE KEY-----\n`;
  const kept = condense(progress(9_000) + key + TRACE + progress(9_000));
  expect(kept).toContain(TRACE);
  expect(kept).not.toContain("BEGIN");
  expect(kept).not.toContain(body);
});
