import { writeFailure } from "./failure-block.ts";
import { parseFields, writeCutError, writeError } from "./tap-diagnostics.ts";

const NOT_OK = /^(?<margin> *)not ok \d+ (?<dash>- )?(?<rest>.*)/;
const ANY_RESULT = /^ *(?:not )?ok \d/;
const DIRECTIVE = / # (?:time=|TODO|SKIP).*/i;
const NOT_A_FAILURE = / # (?:TODO|SKIP)/i;
/** tape names each test in a comment above its assertions. */
const TEST_COMMENT = /^# (?!Subtest: )(?<name>.+)/;
const LONE_FIELD = /^ +(?:name|code): '\w+'$/;
const CLOSING = /^ +\.\.\.$/;
/** What comes after a block: the next test, or the plan. */
const AFTER_BLOCK = /^ *(?:# |(?:not )?ok \d|1\.\.\d|\}$)/;
const MAX_NESTING = 20;
const MAX_CUT_LINES = 200;

/** TAP with its reasons in YAML, as `node --test`, Vitest, tape and node-tap write it. */
export function expandTap(lines: readonly string[]): readonly string[] {
  const cut = expandCutBlock(lines);
  if (cut.end === 0 && !lines.some((line) => line.includes("not ok "))) return lines;
  const expanded = cut.failure;
  let suites: { margin: number; name: string }[] = [];
  let comment = "";
  for (let at = cut.end; at < lines.length; at++) {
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
      // `grep` leaves a field or two of the block, which name the kind of error and no more.
      if (LONE_FIELD.test(lines[at + 1] ?? "")) expanded.push(...writeFailure(description, ""));
      else expanded.push(line);
      while (LONE_FIELD.test(lines[at + 1] ?? "")) at++;
    } else {
      const end = findEnd(lines, at + 1);
      const fields = parseFields(lines.slice(at + 2, end), lines[at + 1]?.indexOf("-") ?? 0);
      const isClosed = lines[end]?.trim() === "...";
      // The test's declaration is used as its location only if the block is complete, since a cut may have removed the
      // stack.
      if (!isClosed) fields.delete("location");
      const isAssertion = !dash && fields.has("operator");
      const title = isAssertion ? comment : [...suites.map(({ name }) => name), description].join(" > ");
      const error = NOT_A_FAILURE.test(rest) ? "" : writeError(fields, description);
      if (error) expanded.push(...writeFailure(title, error));
      at = isClosed ? end : end - 1;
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

/** The block that a text opens in, when `tail` has cut off its test's name, and the first line after that block. */
function expandCutBlock(lines: readonly string[]): { failure: string[]; end: number } {
  const opening = lines.slice(0, MAX_CUT_LINES);
  const next = opening.findIndex((line) => AFTER_BLOCK.test(line));
  const block = opening.slice(0, Math.max(next, 0));
  const end = block.findLastIndex(Boolean);
  const error = CLOSING.test(block[end] ?? "") ? writeCutError(block.slice(0, end)) : "";
  return error ? { failure: writeFailure("", error), end: end + 1 } : { failure: [], end: 0 };
}
