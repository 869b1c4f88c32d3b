import { dedent, endOfBlock } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { withCode } from "./chain.ts";
import { parseFrame } from "./frames.ts";
import { isEcho } from "./node-test-spec.ts";

const FIELD = /^(?<key>\w+): (?<value>.*)/;
const QUOTED = /^(["'`])(?<text>.*)\1$/;

/** `node --test` with the TAP reporter, which describes each failure in YAML. */
export const nodeTestTap: Format = {
  language: "javascript",
  opening: /^\s*not ok \d+ - (?<testName>.+)/,
  read({ lines, at, groups: { testName = "" } }) {
    if (lines[at + 1]?.trim() !== "---") return undefined;
    const end = endOfBlock(lines, at);
    const fields = parseFields(dedent(lines.slice(at + 1, end)));
    const message = withCode(fields.get("error") ?? "", fields.get("code"));
    if (isEcho(message) || testName.includes(" # TODO")) return { findings: [], end };

    // A timeout has no stack, which leaves the place where the test was declared.
    const calls = fields.get("stack") ?? fields.get("location") ?? "";
    const frames = calls.split("\n").flatMap((call) => parseFrame(`at ${call}`) ?? []);
    return { findings: [{ kind: "test", testName, chain: [{ type: fields.get("name"), message, frames }] }], end };
  },
};

function parseFields(lines: readonly string[]): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [at, line] of lines.entries()) {
    const { key, value = "" } = FIELD.exec(line)?.groups ?? {};
    if (!key) continue;
    const block = value === "|-" ? dedent(lines.slice(at + 1, endOfBlock(lines, at))).join("\n") : undefined;
    fields.set(key, block?.trim() ?? QUOTED.exec(value)?.groups?.text ?? value);
  }
  return fields;
}
