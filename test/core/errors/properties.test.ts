import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_TEXT_LENGTH } from "../../../src/core/errors/log/clip.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { printable } from "../../../src/core/text/printable.ts";
import { allCases, plainCases, sets } from "./corpus.ts";

const SEEDED = { seed: 1, numRuns: 300 };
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
    const movable = sets.errors.filter(({ variant }) => variant === "base");
    const root = fc.constantFrom("/app", "/home/zoë/My Work/shop 2", "/srv/ci/9f3a", "C:/Users/Ana Lee/shop");
    fc.assert(
      fc.property(fc.constantFrom(...movable), root, fc.nat(900), (each, newRoot, shift) => {
        const moved = each.text
          .replaceAll(each.root, newRoot)
          .replace(
            /(?<=\.(?:[jt]s|py|go|rs|rb|java|c|cpp|lua)(?::|\(|", line ))\d+|(?<=^[ >]*)\d+(?= ?\|)/gm,
            (line) => `${Number(line) + shift}`,
          );
        expect(signaturesOf(moved)).toEqual(signaturesOf(each.text));
      }),
      SEEDED,
    );
  });

  test.each([
    "/usr/src/app",
    "/usr/share/nginx/html",
    "/mnt/data/checkouts/release-2.14",
    "/builds/acme/internal/shop",
    "/home/zoë/go/src/example.com/shop",
    "/Users/kim/Library/Mobile Documents/shop (copy)",
    "C:/Users/Ana Lee/shop",
  ])("the checkout being at %s, in any language", (root) => {
    const movable = plainCases.filter((each) => /^(?:\/[\w.-]+){3,}$/.test(each.root));
    const changed = movable.filter(
      (each) => signaturesOf(each.text.replaceAll(each.root, root))[0] !== signaturesOf(each.text)[0],
    );
    expect(changed.map(({ id }) => id)).toEqual([]);
  });

  test.each<[string, (text: string) => string]>([
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["colours", eachLine((line) => `\x1b[31m${line}\x1b[0m`)],
    ["a BOM", (text) => `\ufeff${text}`],
    ["a Markdown fence", (text) => `\`\`\`text\n${text}\n\`\`\``],
    ["indentation", eachLine((line) => `    ${line}`)],
    ["a message around a fence", (text) => `I get this:\n\n\`\`\`\n${text}\n\`\`\`\nWhy?`],
    ["Jenkins around Compose", eachLine((line) => `[2026-01-02T03:04:05.678Z] api-1  | ${line}`)],
    ["another service between its lines", eachLine((line) => `api-1  | ${line}\ndb-1   | `)],
    ["Docker's JSON log", eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: "stderr" }))],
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
  test("keeps its start and its end in whole lines, and leads with the error that nothing followed", () => {
    const trace = (name: string) => `Error: ${name}\n    at ${name} (/app/a.js:1:1)\n`;
    const result = recognise(trace("first") + "a passing test\n".repeat(250_000) + trace("last"));
    expect(result.clipped).toBe(true);
    expect(result.errors.map((error) => error.message)).toEqual(["last", "first"]);
    expect(result.redacted.match(/^a pass.*/gm)?.every((line) => line === "a passing test")).toBe(true);
    expect(recognise(result.redacted).errors).toEqual(result.errors);
  });

  test.each([
    [
      "warnings",
      "src/a.c:1:1: warning: unused variable 'x' [-Wunused-variable]\n",
      "src/b.c:7:3: error: 'total' undeclared\n",
    ],
    [
      "logged traces",
      "Error: retrying\n    at retry (/app/a.js:1:1)\n\n",
      "  ● cart › totals\n\n    TypeError: total is not a function\n\n      at f (test/a.test.js:7:3)\n",
    ],
  ])("has its failure found in the middle of thousands of %s", (_, noise, failure) => {
    expect(recognise(noise.repeat(1_500) + failure + noise.repeat(1_500)).errors[0].message).toContain("total");
  });

  test.each(["😀", `${["ghp", "Zq9".repeat(12)].join("_")} `, "pwd=Zq9 "])("of one line is cut safely: %#", (unit) => {
    const { redacted } = recognise(`${unit.repeat(Math.ceil(1_200_000 / unit.length))}.`);
    expect(redacted.length).toBeLessThanOrEqual(MAX_TEXT_LENGTH);
    expect(redacted.isWellFormed()).toBe(true);
    expect(redacted.includes("Zq9")).toBe(false);
    expect(recognise(redacted).redacted === redacted).toBe(true);
  });
});
