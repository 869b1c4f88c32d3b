import fc from "fast-check";

/** JSON that `JSON.stringify` cannot write. `toJson` puts it in place of these names. */
const RAW = {
  "<deep list>": "[".repeat(20_000) + "]".repeat(20_000),
  "<deep object>": `${'{"a":'.repeat(10_000)}1${"}".repeat(10_000)}`,
  "<nested>": "[".repeat(40) + "]".repeat(40),
  "<infinity>": "1e999",
  "<minus zero>": "-0",
};

export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(/"(<[a-z ]+>)"/g, (whole, name) => RAW[name] ?? whole);
}

const debris = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom("\0", "\ud800", "\udc00") },
  {
    weight: 3,
    arbitrary: fc.constantFrom(..."\r|\n|\x1b[|\u202e|\u200b|😀|İ|\\|\\u0000|'|\"|%|%00|_|*|(|[|:|&|/| ".split("|")),
  },
  { weight: 1, arbitrary: fc.constantFrom("x".repeat(300), "語".repeat(480), "a/".repeat(240), "😀".repeat(2_500)) },
  { weight: 1, arbitrary: fc.string({ unit: "binary" }) },
);

const inherited = fc.constantFrom("__proto__", "constructor", "toString");
const number = fc.constantFrom(0, -1, 0.5, 2 ** 31, -(2 ** 31) - 1, 8.64e15, 2 ** 53 - 1, 2 ** 63, 1e308, -1e308);
const raw = fc.constantFrom(...Object.keys(RAW));

export const junk = fc.oneof(debris, inherited, number, raw, fc.constantFrom(null, true, "", [], {}), fc.jsonValue());

/** `text` with something put in, or cut short. */
export function damaged(text: string): fc.Arbitrary<string> {
  return fc
    .tuple(fc.nat(text.length), debris, fc.nat(5))
    .map(([at, piece, keep]) => text.slice(0, at) + piece + (keep > 0 ? text.slice(at) : ""));
}

/** `value` with one part changed. Most changes keep the part's type, and so get past the first check. */
export function mutated(value: unknown): fc.Arbitrary<unknown> {
  const often = (arbitrary: fc.Arbitrary<unknown>, weight = 3) => ({ arbitrary, weight });
  if (typeof value === "string") return fc.oneof(often(damaged(value), 5), often(inherited, 1), often(junk, 2));
  if (typeof value === "number") return fc.oneof(often(number), often(junk, 1));
  if (value === null) return fc.oneof(debris, number, junk);
  if (typeof value !== "object") return junk;

  const entries = Object.entries(value);
  const build = (parts) => (Array.isArray(value) ? parts.map(([, part]) => part) : Object.fromEntries(parts));
  const changed = entries.map(([name, part], at) =>
    often(
      mutated(part).map((other) => build(entries.toSpliced(at, 1, [name, other]))),
      typeof part === "object" && part ? 8 : 3,
    ),
  );
  return fc.oneof(
    ...changed,
    often(
      fc.nat(entries.length).map((at) => build(entries.toSpliced(at, 1))),
      1,
    ),
    often(
      fc.tuple(fc.oneof(inherited, debris), junk).map((extra) => build([...entries, extra])),
      1,
    ),
    often(junk, 1),
  );
}
