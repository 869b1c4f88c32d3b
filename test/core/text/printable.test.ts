import fc from "fast-check";
import { expect, test } from "vitest";
import { printable, shorten } from "../../../src/core/text/printable.ts";

test("colours, links, controls and invisible characters go, and visible text stays", () => {
  const text = "\x1b[1;31mé\x1b[0m\0\t\x1b]8;;https://example.com\x07漢\x1b]8;;\x07\u200b\u202e\u{e0041}🐛\r\nend";
  expect(printable(text)).toBe("é\t漢🐛\nend");
});

test("any text becomes one that Postgres accepts, and stays so when cleaned again or shortened", () => {
  const unit = fc.oneof(
    fc.constantFrom("\x1b", "[", "m", "\r", "\n", "\0", "\ud83d", "\udc1b"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  const holds = (text: string, limit: number) => {
    const clean = printable(text);
    expect(printable(clean)).toBe(clean);
    expect([clean.includes("\0"), shorten(clean, limit).isWellFormed()]).toEqual([false, true]);
  };
  fc.assert(fc.property(fc.string({ unit }), fc.integer({ min: 1, max: 8 }), holds), { seed: 1, numRuns: 500 });
});
