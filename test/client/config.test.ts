import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../src/client/config.ts";
import { scratch, write } from "../support/projects.ts";

const read = (content: string | Uint8Array) =>
  readConfig(join(write(scratch(), { "config.json": content }), "config.json"));
const CLEAN = '{\n  "api_key": "key"\n}\n';

test.each([
  ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["UTF-16 with no BOM", Buffer.from(CLEAN, "utf16le")],
  ["comments and a trailing comma", '// mine\n{ /* work */ "api_key": "key", }'],
  ["a setting from a later release", '{ "api_key": "key", "later": true }'],
])("a config with %s reads like a clean one", async (_, content) => {
  expect(await read(content)).toEqual({ api_key: "key" });
});

test("a missing or empty config is an empty one", async () => {
  expect([await readConfig(join(scratch(), "none.json")), await read("")]).toEqual([{}, {}]);
});

test("a broken config is named, with the line or the setting", async () => {
  await expect(read('{\n  "api_key" "key"\n}')).rejects.toThrow(
    /config\.json is not valid JSON: ColonExpected on line 2/,
  );
  await expect(read('{ "api_key": 7 }')).rejects.toThrow(/api_key: .*expected string/);
});
