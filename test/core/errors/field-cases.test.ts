import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { isSameError } from "../../../scripts/eval/variants.ts";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { toErrorKey } from "../../../src/core/memory/error-key.ts";

interface FieldCase {
  id: string;
  texts: string[];
  expect: {
    same?: boolean;
    primary_contains?: string;
    location?: { file: string; line: number };
    redacted_lacks?: string;
  };
}

const cases: FieldCase[] = brotliDecompressSync(readFileSync("test/fixtures/variants/field-cases.jsonl.br"))
  .toString()
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test.each(cases)("$id", ({ texts, expect: { same, primary_contains, location, redacted_lacks } }) => {
  const [first, second] = texts.map((text) => recognise(text));
  const [primary] = first.errors;
  if (same !== undefined) expect(isSameError(toErrorKey(primary), toErrorKey(second.errors[0]))).toBe(same);
  if (primary_contains) expect(primary.headline).toContain(primary_contains);
  if (location) expect(primary.locations[0]).toMatchObject(location);
  if (redacted_lacks) expect(first.redacted).not.toContain(redacted_lacks);
});
