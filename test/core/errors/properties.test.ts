import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_TEXT_LENGTH } from "../../../src/core/errors/log/clip.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { printable } from "../../../src/core/text/printable.ts";
import { allCases, parsedCases } from "./corpus.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const plainCases = parsedCases.filter(({ variant }) => variant === "base");
const signaturesOf = (text: string) => recognise(text).errors.map((error) => error.signature);
const eachLine = (change: (line: string) => string) => (text: string) => text.split("\n").map(change).join("\n");

test("any text has an error, and what is stored is recognised again to the same result", () => {
  const realLine = fc.constantFrom(...allCases.flatMap(({ text }) => text.split("\n")));
  const debris = fc.constantFrom("\0", "\ud800", "\r", "\x1b[", "\u200b", "token=", '"', "\\n");
  const texts = fc.array(fc.oneof(realLine, realLine, debris, fc.string({ unit: "binary" })), { size: "medium" });
  fc.assert(
    fc.property(texts, fc.constantFrom("\n", ""), (pieces, joint) => {
      const first = recognise(pieces.join(joint));
      expect(first.redacted).toBe(printable(first.redacted));
      expect(recognise(first.redacted)).toEqual(first);
      for (const { headline } of first.errors) expect(headline).toMatch(/^.{1,300}$/);
    }),
    SEEDED,
  );
});

describe("a signature does not depend on", () => {
  test("the checkout or line numbers", () => {
    const root = fc.constantFrom("/app", "/home/zoë/My Work/shop 2", "/srv/ci/9f3a", "C:/Users/Ana Lee/shop");
    fc.assert(
      fc.property(fc.constantFrom(...plainCases), root, fc.nat(900), (each, newRoot, shift) => {
        const moved = each.text
          .replaceAll(each.root, newRoot)
          .replace(
            /(?<=\.(?:[jt]s|py)(?::|\(|", line ))\d+|(?<=^[ >]+)\d+(?= ?\|)/gm,
            (line) => `${Number(line) + shift}`,
          );
        expect(signaturesOf(moved)).toEqual(signaturesOf(each.text));
      }),
      SEEDED,
    );
  });

  test.each<[string, (text: string) => string]>([
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["colours", eachLine((line) => `\x1b[31m${line}\x1b[0m`)],
    ["a BOM", (text) => `\ufeff${text}`],
    ["a Markdown fence", (text) => `\`\`\`text\n${text}\n\`\`\``],
    ["indentation", eachLine((line) => `    ${line}`)],
    ["JSON escapes", (text) => JSON.stringify(text)],
    ["gh's prefix", eachLine((line) => `test\tRun tests\t2026-01-02T03:04:05.1234567Z ${line}`)],
    ["Compose's prefix", eachLine((line) => `api-1  | ${line}`)],
    ["BuildKit's prefix", eachLine((line) => `#12 3.456 ${line}`)],
    ["Turborepo's prefix", eachLine((line) => `@shop/web:test: ${line}`)],
  ])("%s", (_, change) => {
    const changed = plainCases.filter(({ text }) => `${signaturesOf(change(text))}` !== `${signaturesOf(text)}`);
    expect(changed.map(({ id }) => id)).toEqual([]);
  });
});

describe("a very long text", () => {
  test("keeps its start and its end, in whole lines", () => {
    const trace = (name: string) => `Error: ${name}\n    at ${name} (/app/a.js:1:1)\n`;
    const result = recognise(trace("first") + "a passing test\n".repeat(250_000) + trace("last"));
    expect(result.clipped).toBe(true);
    expect(result.errors.map((error) => error.message)).toEqual(["first", "last"]);
    expect(result.redacted.match(/^a pass.*/gm)?.every((line) => line === "a passing test")).toBe(true);
    expect(recognise(result.redacted)).toEqual({ ...result, clipped: false });
  });

  test.each(["😀", `${["ghp", "Zq9".repeat(12)].join("_")} `, "pwd=Zq9 "])("of one line is cut safely: %#", (unit) => {
    const { redacted } = recognise(`${unit.repeat(Math.ceil(1_200_000 / unit.length))}.`);
    expect(redacted.length).toBeLessThanOrEqual(MAX_TEXT_LENGTH);
    expect(redacted.isWellFormed()).toBe(true);
    expect(redacted.includes("Zq9")).toBe(false);
    expect(recognise(redacted).redacted === redacted).toBe(true);
  });
});
