import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePath } from "../../../src/core/debug/path.ts";
import { preview, previewAll } from "../../../src/core/debug/preview.ts";
import { plain, stringValue } from "../../../src/core/debug/value.ts";

const record = (fields: object, text = "") => ({
  kind: "record",
  text,
  members: Object.entries(fields).map(([name, value]) => ({ name, value })),
});
const show = (value, chars = 200, name = "value", mentioned = []) =>
  preview({ name, value }, chars, new Set(mentioned));

test("what does not fit is counted, and what the code mentions stays", () => {
  const wide = record(
    Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`field${at}`, plain(String(at))])),
    "Row",
  );
  expect(show(wide, 50, "row", ["field29"])).toBe("Row {field0: 0, field1: 1, field29: 29, …+27}");
});

test("a short value stays whole beside long ones", () => {
  const long = stringValue("x".repeat(5_000));
  const variables = [
    ...["a", "b", "c"].map((name) => ({ name, value: long })),
    { name: "key", value: stringValue("eu:7") },
  ];
  expect(previewAll(variables, 200)).toMatchObject({
    key: "'eu:7'",
    a: expect.stringMatching(/^'x+…' \(5000 chars\)$/),
  });
});

test("a secret is known by its name, its list's name or its shape, before it is cut", () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  expect(show(record({ dbPassword: stringValue("pw"), password: stringValue("") }))).toBe(
    "{dbPassword: '[REDACTED]', password: ''}",
  );
  expect(show({ ...record([stringValue("hunter2")]), kind: "list" }, 200, "passwords")).toBe("[[REDACTED]]");
  expect(show(record({ value: stringValue("hunter2") }), 200, "clientSecret")).toBe("{[REDACTED]}");
  expect(
    show(stringValue(`${"x ".repeat(1_985)}postgres://app:hunter2${"2".repeat(40)}@db/shop`), 6_000),
  ).not.toContain("hunter2");
  expect(show(stringValue(`use ${token}`), 24)).toBe("'use [REDACTED]'");
  expect(show(record({ [token]: plain("1") }))).toBe("{[REDACTED]: 1}");
  expect(show(stringValue("config"), 200, 'settings["apiKey"]')).toBe("'[REDACTED]'");
});

test("any value is one visible line near its budget", () => {
  const text = fc.string({ unit: "binary", maxLength: 80 });
  const leaf = fc.oneof(text.map(stringValue), text.map(plain));
  const containerOf = (value) =>
    fc.record({
      kind: fc.constantFrom("list", "record"),
      text: fc.constantFrom("", "Row"),
      members: fc.array(fc.record({ name: fc.string({ maxLength: 12 }), value })),
    });
  const values = fc.oneof(leaf, containerOf(fc.oneof(leaf, containerOf(leaf))));
  const fits = (value, chars: number) => {
    const line = show(value, chars);
    expect(line).not.toMatch(/[\p{Cc}\p{Cf}\u2028\u2029]/u);
    expect(line.length).toBeLessThanOrEqual(chars + 80);
  };
  fc.assert(fc.property(values, fc.integer({ min: 20, max: 600 }), fits), { seed: 5, numRuns: 200 });
});

test("a path is names only", () => {
  expect(parsePath(`this.#rows[0]["unit price"]->año['a.b']`)).toEqual([
    "this",
    "#rows",
    "0",
    "unit price",
    "año",
    "a.b",
  ]);
  for (const expression of ["f()", "a + b", "a[i + 1]", "a..b", ""])
    expect(() => parsePath(expression)).toThrow("use evaluate");
});
