import type { Change } from "../../core/fixes/change.ts";
import { type Facts, insertLines, replaceAt } from "./facts.ts";

const MAX_ERRORS = 5;
const MAX_LINES = 500;
const LINE_CHARS = 400;
const PLACE = /^ *--> (?<file>.+?):\d+:\d+$/m;
/** A numbered line of code: as it is (`|`), removed, added or changed. */
const ROW = /^ *(?<line>\d+) (?<sign>[-+~|])(?: (?<code>.*))?$/;
const INLINE_HELP = /^ *\| (?<marks>[ ^|-]*)help: (?<help>.*): `(?<code>.*)`$/;
/** Suggestions that are to be filled in, or that only hide the error. */
const NOT_A_FIX = /\/\* .* \*\/|"REASON"|\b(?:todo|unimplemented)!/;

/** Help that is based on a similar name, and not on types. */
const BY_LIKENESS = /similar|\bmeant?\b/;

interface Suggestion {
  help: string;
  changes: Change[];
}

export type Rename = [old: string, name: string];

/** The first suggestion under each error, as long as the first error has one. */
export function parseRustcSuggestions(facts: Facts): (Suggestion & { renames: Rename[] })[] {
  const lines = facts.request.text.split("\n", MAX_LINES).filter(({ length }) => length <= LINE_CHARS);
  const errors = lines
    .join("\n")
    .split(/^(?=error|warning)/m)
    .filter((block) => block.startsWith("error") && PLACE.test(block));
  const suggestions = errors.slice(0, MAX_ERRORS).map((block) => parseSuggestion(block, facts));
  if (!suggestions[0]) return [];
  // Several errors often share one suggestion, such as an import.
  const distinct = new Map(suggestions.flatMap((each) => (each ? [[JSON.stringify(each.changes), each]] : [])));
  return [...distinct.values()].map((each) => ({ ...each, renames: findRenames(each) }));
}

/** The names that a suggestion takes out, each with the one that it puts in. */
function findRenames({ help, changes }: Suggestion): Rename[] {
  if (!BY_LIKENESS.test(help)) return [];
  return changes.flatMap(({ old_string, new_string }) => {
    const [before = [], after = []] = [old_string, new_string].map((text): string[] => text.match(/\w+/g) ?? []);
    const added = after.filter((name) => !before.includes(name));
    return before
      .filter((name) => !after.includes(name))
      .flatMap((old, at): Rename[] => (added[at] ? [[old, added[at]]] : []));
  });
}

function parseSuggestion(block: string, facts: Facts): Suggestion | undefined {
  const [error = "", ...parts] = block.split(/^(?=help: |note: )/m);
  const findFile = (part: string): string =>
    facts.resolveFile((PLACE.exec(part) ?? PLACE.exec(error))?.groups?.file ?? "");
  const found = [
    parseInlineHelp(error, findFile(error)),
    ...parts.filter((part) => part.startsWith("help: ")).map((part) => parseHelpSection(part, findFile(part), facts)),
  ];
  return found.find(
    (each) => each && each.changes.length > 0 && !each.changes.some(({ new_string }) => NOT_A_FIX.test(new_string)),
  );
}

/** `^^^^ help: a local variable with a similar name exists: `count``, under the text to replace. */
function parseInlineHelp(error: string, file: string): Suggestion | undefined {
  const lines = error.split("\n");
  const at = lines.findIndex((line) => INLINE_HELP.test(line));
  const { marks = "", help = "", code = "" } = INLINE_HELP.exec(lines[at] ?? "")?.groups ?? {};
  const rowAt = lines.findLastIndex((line, index) => index < at && ROW.test(line));
  const row = ROW.exec(lines[rowAt] ?? "")?.groups;
  if (!row?.code) return undefined;

  // The label is either straight after its underline, or hangs below the underline's start.
  const underline = lines[rowAt + 1]?.replace(/^ *\| /, "") ?? "";
  const start = at === rowAt + 1 ? marks.trimEnd().search(/(\^+|-+)$/) : marks.length;
  const length = /^(?:\^+|-+)/.exec(underline.slice(start))?.[0].length;
  if (start < 0 || !length) return undefined;
  const fixed = row.code.slice(0, start) + code + row.code.slice(start + length);
  return { help, changes: [toMinimalChange(file, Number(row.line), row.code, fixed)] };
}

/** A `help:` section that shows the code as it should be. Of several alternatives, the first. */
function parseHelpSection(part: string, file: string, facts: Facts): Suggestion {
  const [title = "", ...body] = part.split("\n");
  const [first = ""] = body
    .join("\n")
    .split(/^ *\|$/m)
    .filter((group) => /^ *\d+ [-+~|]/m.test(group));
  const changes: Change[] = [];
  let shift = 0;
  for (const row of first.split("\n")) {
    const { line: number, sign, code = "" } = ROW.exec(row)?.groups ?? {};
    if (!sign) continue;
    // A removed line has its old number, and any other its new one.
    const line = Math.max(Number(number) - (sign === "-" ? 0 : shift), 1);
    const last = changes.at(-1);
    if (sign === "-") changes.push(replaceAt({ file, line }, `${code}\n`, ""));
    else if (sign === "+" && last?.old_string.endsWith("\n")) last.new_string += `${code}\n`;
    else if (sign === "+") changes.push(insertLines(file, line, code));
    else {
      const old = facts.lineAt(file, line);
      if (old && old.trim() !== code.trim() && !code.startsWith("..."))
        changes.push(toMinimalChange(file, line, old, code));
    }
    shift += Number(sign === "+") - Number(sign === "-");
  }
  const narrowed = changes.map((change) => {
    const [old, fixed] = [change.old_string, change.new_string].map((text) => /^(.+)\n$/.exec(text)?.[1]);
    return old && fixed ? toMinimalChange(file, change.line ?? 1, old, fixed) : change;
  });
  return { help: title.replace(/^help: /, "").replace(/[:.]$/, ""), changes: narrowed };
}

/** Only the words that differ, so that two suggestions for one line do not overlap. */
function toMinimalChange(file: string, line: number, old: string, fixed: string): Change {
  const splitTokens = (text: string): string[] => text.trim().match(/\w+|\W/g) ?? [];
  const [before, after] = [splitTokens(old), splitTokens(fixed)];
  let [start, end] = [0, 0];
  const hasRoom = (): boolean => start + end < Math.min(before.length - 1, after.length);
  while (hasRoom() && before[start] === after[start]) start++;
  while (hasRoom() && before.at(-1 - end) === after.at(-1 - end)) end++;
  const takeMiddle = (words: string[]): string => words.slice(start, words.length - end).join("");
  const column = old.search(/\S/) + before.slice(0, start).join("").length + 1;
  return { file, line, column, old_string: takeMiddle(before), new_string: takeMiddle(after) };
}
