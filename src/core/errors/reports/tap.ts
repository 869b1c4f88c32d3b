import { writeFailure } from "./failure-block.ts";
import { parseFields, writeError } from "./tap-diagnostics.ts";

const NOT_OK = /^(?<margin> *)not ok \d+ (?<dash>- )?(?<rest>.*)/;
const ANY_RESULT = /^ *(?:not )?ok \d/;
const DIRECTIVE = / # (?:time=|TODO|SKIP).*/i;
const NOT_A_FAILURE = / # (?:TODO|SKIP)/i;
/** tape names each test in a comment above its assertions. */
const TEST_COMMENT = /^# (?!Subtest: )(?<name>.+)/;
const MAX_NESTING = 20;

/** TAP with its reasons in YAML, as `node --test`, Vitest, tape and node-tap write it. */
export function expandTap(lines: readonly string[]): readonly string[] {
  if (!lines.some((line) => line.includes("not ok "))) return lines;
  const expanded: string[] = [];
  let suites: { margin: number; name: string }[] = [];
  let comment = "";
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    comment = TEST_COMMENT.exec(line)?.groups?.name?.trimEnd() ?? comment;
    const { margin, dash, rest = "" } = NOT_OK.exec(line)?.groups ?? {};
    if (margin === undefined) {
      expanded.push(line);
      continue;
    }
    suites = suites.filter((suite) => suite.margin < margin.length).slice(-MAX_NESTING);
    const description = rest.replace(DIRECTIVE, "").replaceAll("\\#", "#").trimEnd();
    if (rest.includes(" # time=") && rest.trimEnd().endsWith("{")) {
      suites.push({ margin: margin.length, name: description });
    } else if (lines[at + 1]?.trim() !== "---") {
      expanded.push(line);
    } else {
      const end = findEnd(lines, at + 1);
      const fields = parseFields(lines.slice(at + 2, end), lines[at + 1]?.indexOf("-") ?? 0);
      const isAssertion = !dash && fields.has("operator");
      const title = isAssertion ? comment : [...suites.map(({ name }) => name), description].join(" > ");
      const error = NOT_A_FAILURE.test(rest) ? "" : writeError(fields, description);
      if (error) expanded.push(...writeFailure(title, error));
      at = lines[end]?.trim() === "..." ? end : end - 1;
    }
  }
  return expanded;
}

/** A diff inside the block has rows of dots too, further in. */
function findEnd(lines: readonly string[], start: number): number {
  const closing = lines[start]?.trimEnd().replace("---", "...");
  let at = start + 1;
  while (at < lines.length && lines[at]?.trimEnd() !== closing && !ANY_RESULT.test(lines[at] ?? "")) at++;
  return at;
}
