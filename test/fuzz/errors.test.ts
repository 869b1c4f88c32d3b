import fc from "fast-check";
import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { redact } from "../../src/core/redaction/redact.ts";
import { allCases } from "../core/errors/corpus.ts";
import { damaged } from "./mutate.ts";
import { fuzz } from "./support.ts";

// test/core shuffles lines. These keep a trace in order, so that its own format's reader meets the damage.

const real = fc.constantFrom(...allCases.map(({ text }) => text));
const swapped = (pattern: RegExp, ...words: string[]) =>
  fc.tuple(real, fc.constantFrom(...words), fc.integer({ min: 1, max: 4 })).map(([text, word, every]) => {
    let seen = 0;
    return text.replace(pattern, (found) => (++seen % every === 0 ? word : found));
  });
const texts = fc.oneof(
  real.chain(damaged).chain(damaged),
  swapped(/\d+/g, "0", "-1", "9".repeat(20), "9".repeat(400), "1e9"),
  swapped(/\b[a-z]{3,}\b/gi, "__proto__", "constructor", "toString", "%", "%E0%A4", ""),
  swapped(/[([{]/g, "(".repeat(500), '{"a":'.repeat(500)),
);

test("a damaged trace is recognised, and what is made of it can be stored", () =>
  fuzz(texts, 600, (text) => {
    const { errors, redacted } = recognise(text);
    for (const { signature } of errors) expect(signature).toMatch(/^v\d+:(?:weak-)?[0-9a-f]{32}$/);
    JSON.stringify({ errors, redacted }, (name, value) => {
      if (typeof value === "string") expect(value.isWellFormed() && !value.includes("\0"), name).toBe(true);
      if (typeof value === "number") expect(Number.isFinite(value), name).toBe(true);
      expect(typeof value, name).not.toBe("function");
      return value;
    });
  }));

test("a credential on a line of its own is redacted, whatever follows it", () => {
  const token = ["ghp", "Zq9".repeat(12)].join("_");
  return fuzz(texts, 200, (text) => {
    expect(redact(`${token}\n${text}`)).not.toContain(token);
    expect(JSON.stringify(recognise(`${token}\n${text}`))).not.toContain(token);
  });
});
