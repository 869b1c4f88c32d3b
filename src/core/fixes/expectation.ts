import { detectLanguage, isTestFile } from "../errors/paths/file-kinds.ts";
import type { RecognisedError } from "../errors/recognition.ts";
import { ASSERTION, type FileChange, TEST } from "./substance.ts";

const SNAPSHOT =
  /\.(?:snap|snapshot|ambr|golden|expected)$|\.(?:approved|verified)\.\w+$|(?:^|\/)(?:__snapshots__|(?:tap-)?snapshots|goldens?)\//;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|__tests__|testdata|(?:__)?fixtures(?:__)?)\/|(?:^|\/)expected[^/]*$/;
/** Outside a test's file an `assert` can be the program's own, so only these count there. */
const COMPARISON = /\bassert(?:\.\w*[eE]qual|_eq!|_ne!|Equals?)\(|(?<![\w.])expect\(|^\s*assert\b.*==/;
const IMPORT = /^\s*(?:import|from|use|#include)\b|\brequire\(|^\s*$/;
const HOOK = /\b(?:before|after)(?:Each|All)?\(|\b(?:setUp|tearDown|setup_|teardown_)\w*\(|\bpytest\.fixture\b/;
const LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|-?\b\d[\w.]*|\b(?:true|false|null|undefined|none|nil)\b/gi;
const MAX_LINE_CHARS = 1_000;

/** Whether one edit changes what a test expects, and not the code under test or how the test is set up. */
export function changesExpectation(change: FileChange, error: RecognisedError): boolean {
  const { path, before = "", after = "" } = change;
  if (SNAPSHOT.test(path)) return true;
  const isAmongTests = isTestFile(path) || TEST_FOLDER.test(path);
  if (!detectLanguage(path) && isAmongTests) return isMismatch(error);

  const { above, removed, added } = findEdit(before, after);
  const lines = [...removed, ...added];
  // A doctest's output.
  if (above.includes(">>> ") && !lines.some((line) => line.includes(">>> "))) return true;
  const differs = (ignored: RegExp): boolean => squeeze(removed, ignored) !== squeeze(added, ignored);
  if (lines.every((line) => IMPORT.test(line)) || !differs(/\b(?:await|async)\b/g)) return false;
  if (!isAmongTests) return removed.length > 0 && removed.every((line) => COMPARISON.test(line)) && isMismatch(error);

  if (!differs(LITERAL)) return true;
  if (!isMismatch(error)) return squeeze(added, /^/).search(/toThrow|throws|raises|rejects|catch|except/i) >= 0;
  const holdsChecks = isTestFile(path) && [TEST, ASSERTION].some((pattern) => after.search(pattern) >= 0);
  return holdsChecks && !(removed.length === 0 && [above, ...added].some((line) => HOOK.test(line)));
}

/** Whether a result was not as expected, as opposed to code that crashed or did not compile. */
function isMismatch({ type, headline, testName }: RecognisedError): boolean {
  if (/assert|compar|expect|fail/i.test(type ?? "")) return true;
  if (/^(?:Type|Reference|Syntax|Name|Import|Attribute)Error$|^TS\d|^E\d/.test(type ?? "")) return false;
  return (!type && testName !== undefined) || /\b(?:expect|assert|snapshot|should\b|want|got\b)/i.test(headline);
}

/** The lines between the common start and the common end. */
function findEdit(before: string, after: string): { above: string; removed: string[]; added: string[] } {
  const [was, is] = [before.split("\n"), after.split("\n")];
  const shorter = Math.min(was.length, is.length);
  let [start, end] = [0, 0];
  while (start < shorter && was[start] === is[start]) start++;
  while (start + end < shorter && was.at(-1 - end) === is.at(-1 - end)) end++;
  const middle = (lines: string[]): string[] =>
    lines.slice(start, lines.length - end).map((line) => line.slice(0, MAX_LINE_CHARS));
  return { above: was[start - 1] ?? "", removed: middle(was), added: middle(is) };
}

function squeeze(lines: string[], ignored: RegExp): string {
  return lines.map((line) => line.replace(ignored, "").replace(/\s/g, "")).join("");
}
