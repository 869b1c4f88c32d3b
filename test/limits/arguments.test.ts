import { expect, test } from "vitest";
import { TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { callRaw } from "../fuzz/support.ts";
import { newUser } from "../support/users.ts";

/** For each maximum in a schema, however deep, a value that is just past it. */
function* excesses(schema, path: (string | number)[] = []) {
  const name = path.join(".");
  if (schema.maxLength) yield { name, limit: schema.maxLength, value: "x".repeat(schema.maxLength + 1) };
  if (schema.maximum < Number.MAX_SAFE_INTEGER) yield { name, limit: schema.maximum, value: schema.maximum + 1 };
  if (schema.maxItems)
    yield { name, limit: schema.maxItems, value: Array(schema.maxItems + 1).fill(least(schema.items)) };
  for (const option of schema.anyOf ?? []) yield* excesses(option, path);
  if (schema.items) for (const past of excesses(schema.items, [...path, 0])) yield { ...past, value: [past.value] };
  for (const [field, inner] of Object.entries(schema.properties ?? {}))
    for (const past of excesses(inner, [...path, field]))
      yield { ...past, value: { ...least(schema), [field]: past.value } };
}

/** A value with only what the schema requires. */
function least(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.type !== "object") return { string: "x", integer: 1, boolean: true, array: [] }[schema.type];
  return Object.fromEntries((schema.required ?? []).map((field) => [field, least(schema.properties[field])]));
}

const limited = TOOLS.map(({ name, input }) => ({
  tool: name,
  cases: [...excesses(input.toJSONSchema({ io: "input", unrepresentable: "any" }))],
})).filter(({ cases }) => cases.length > 0);

test.each(limited)("$tool refuses each argument past its maximum, and names both", async ({ tool, cases }) => {
  const dev = await newUser();
  for (const { name, limit, value } of cases) {
    expect.soft((await callRaw(dev, tool, value)).error, name).toMatchObject({
      code: "invalid_argument",
      message: expect.stringMatching(new RegExp(`${name}[ :][^.]*\\b${limit}\\b`)),
    });
  }
});
