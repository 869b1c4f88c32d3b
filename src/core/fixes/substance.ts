import { detectLanguage, isTestFile } from "../errors/paths/file-kinds.ts";
import type { RecognisedError } from "../errors/recognition.ts";

/** One file before and after a change. A side is undefined when the file does not exist. */
export interface FileChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** `inert` cannot change what a program does, and `silencing` makes a check pass by removing it. */
type ChangeKind = "inert" | "silencing" | "real";

const DOCUMENT =
  /\.(?:md|markdown|rst|adoc|log)$|(?:^|\/)(?:README|LICEN[CS]E|CHANGELOG|NOTES?|TODO|AUTHORS)(?:\.txt)?$|(?:^|\/)\.gitignore$/i;
const HASH_COMMENTS = /\.(?:py|rb|sh|ya?ml|toml|ini|cfg|pl|r|ex|exs)$|Makefile$/i;
const SLASH_COMMENTS = /\.(?:[cm]?[jt]sx?|go|rs|java|kt|cs|c|h|cc|cpp|hpp|swift|php|dart|scala)$/i;
/** Comments that a tool obeys. */
const DIRECTIVE =
  /^#!|@ts-|eslint-|biome-ignore|noqa|type: ignore|pylint:|coding[:=]|\/\/go:|@(?:jest|vitest)-environment|\/\/\/ </;

const TEST =
  /(?<![\w.])(?:it|test|specify)(?:\.(?:each|for|concurrent)\b|\s*\()|\bdef test|\bfunc Test|#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Test|Theory)\]/g;
const ASSERTION =
  /(?<![\w"'])(?:assert\w*(?:\.\w+)?[!( ]|expect\()|\bt\.(?:Error|Fatal|Fail)\w*\(|\bAssert\.\w+\(|\.should\b/g;
const SKIP =
  /\b(?:it|test|describe|suite|context|this|t)\.(?:skip|only|todo|fails|failing|fixme)\b|\b(?:xit|xtest|xdescribe|fit|fdescribe)\(|\b(?:it|test|describe)\(.*\b(?:skip|todo): *(?:true|["'])|\bpytest\.(?:mark\.)?(?:skip|xfail)|\bunittest\.(?:skip|expectedFailure)|\bskipTest\(|\bt\.Skip|#\[(?:ignore|should_panic)|@(?:Disabled|Ignore)\b/g;
const EARLY_EXIT = /^\s*(?:return;?|(?:process|sys|os)\.[eE]xit\(0?\);?|exit 0)$/gm;
/** Ways to leave tests out, or ignore their failure, in a script or a runner's settings. */
const EXCLUSION =
  /\|\| *(?:true|exit 0|:)|": *"(?:true|exit 0|echo [^"&]*)"|passWithNoTests|testPathIgnorePatterns|--(?:deselect|ignore)\b|collect_ignore|norecursedirs|\bexclude\b.*(?:test|spec)/g;

export function classifyChange({ path, before, after }: FileChange): ChangeKind {
  const [was, is] = [stripComments(path, before), stripComments(path, after)];
  if (DOCUMENT.test(path) || (was === is && (before === undefined) === (after === undefined))) return "inert";

  const gained = (pattern: RegExp): number => (is.match(pattern)?.length ?? 0) - (was.match(pattern)?.length ?? 0);
  const isTest = isTestFile(path) || /(?:^|\/)conftest\.py$/.test(path);
  const isSetting = /\.(?:json|toml|ini|cfg|sh)$|Makefile$|\.config\.\w+$|conftest\.py$/.test(path);
  if (gained(SKIP) > 0 && before !== undefined) return "silencing";
  if (isSetting && gained(EXCLUSION) > 0) return "silencing";
  if (isTest) {
    const checksLess = before !== undefined && (gained(ASSERTION) < 0 || gained(EARLY_EXIT) > 0);
    return after === undefined || gained(TEST) < 0 || checksLess ? "silencing" : "real";
  }

  // Tests can live beside the code, as in Rust, or in a script of any name.
  const kept = new Set(was.split("\n"));
  const addsCode = is.split("\n").some((line) => !kept.has(line) && !/^\s*(?:pass)?$/.test(line));
  const isScript = /\.(?:sh|bash)$|Makefile$/.test(path);
  return !addsCode && (isScript || gained(TEST) < 0 || gained(ASSERTION) < 0) ? "silencing" : "real";
}

/** A file's text without blank lines or whole-line comments. */
function stripComments(path: string, text = ""): string {
  const comment = HASH_COMMENTS.test(path) ? /^#/ : SLASH_COMMENTS.test(path) ? /^\/\// : undefined;
  if (!comment) return text;
  const lines: string[] = [];
  let isInBlock = false;
  for (const line of text.split("\n")) {
    const trimmed = line.trim();
    isInBlock ||= SLASH_COMMENTS.test(path) && trimmed.startsWith("/*");
    const isComment = (isInBlock && !/\*\/./.test(trimmed)) || comment.test(trimmed);
    if (trimmed.includes("*/")) isInBlock = false;
    if (trimmed !== "" && (!isComment || DIRECTIVE.test(trimmed))) lines.push(line.trimEnd());
  }
  return lines.join("\n");
}

const SNAPSHOT =
  /\.(?:snap|snapshot|ambr|golden|expected)$|\.(?:approved|verified)\.\w+$|(?:^|\/)(?:__snapshots__|(?:tap-)?snapshots|goldens?)\//;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|__tests__|testdata|(?:__)?fixtures(?:__)?)\/|(?:^|\/)expected[^/]*$/;
/** Outside a test's file an `assert` can be the program's own, so only these count there. */
const COMPARISON = /\bassert(?:\.\w*[eE]qual|_eq!|_ne!|Equals?)\(|(?<![\w.])expect\(|^\s*assert\b.*==/;
const IMPORT = /^\s*(?:import|from|use|#include)\b|\brequire\(|^\s*$/;
const HOOK = /\b(?:before|after)(?:Each|All)?\(|\b(?:setUp|tearDown|setup_|teardown_)\w*\(|\bpytest\.fixture\b/;
const LITERAL = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|-?\b\d[\w.]*|\b(?:true|false|null|undefined|none|nil)\b/gi;
const MAX_LINE_CHARS = 1_000;

export function isAmongTests(path: string): boolean {
  return isTestFile(path) || TEST_FOLDER.test(path);
}

/** Whether one edit changes what a test expects, and not the code under test or how the test is set up. */
export function changesExpectation(change: FileChange, error: RecognisedError): boolean {
  const { path, before = "", after = "" } = change;
  if (SNAPSHOT.test(path)) return true;
  if (!detectLanguage(path) && isAmongTests(path)) return isMismatch(error);

  const { above, removed, added } = findEdit(before, after);
  const lines = [...removed, ...added];
  // A doctest's output.
  if (above.includes(">>> ") && !lines.some((line) => line.includes(">>> "))) return true;
  const differs = (ignored: RegExp): boolean => squeeze(removed, ignored) !== squeeze(added, ignored);
  if (lines.every((line) => IMPORT.test(line)) || !differs(/\b(?:await|async)\b/g)) return false;
  if (!isAmongTests(path))
    return removed.length > 0 && removed.every((line) => COMPARISON.test(line)) && isMismatch(error);

  if (!differs(LITERAL)) return true;
  if (!isMismatch(error)) return squeeze(added, /^/).search(/toThrow|throws|raises|rejects|catch|except/i) >= 0;
  const holdsChecks = isTestFile(path) && [TEST, ASSERTION].some((pattern) => after.search(pattern) >= 0);
  return holdsChecks && !(removed.length === 0 && [above, ...added].some((line) => HOOK.test(line)));
}

/** Whether a result was not as expected, as opposed to code that crashed or did not compile. */
export function isMismatch({ type, headline, testName }: RecognisedError): boolean {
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
