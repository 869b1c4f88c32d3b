import type { Wording } from "../formats/format.ts";
import { baseName, parentFolder, toPlainPath } from "../paths/plain-path.ts";
import { statesBothValues } from "./assertion.ts";
import { toStableName } from "./bundles.ts";
import { MESSAGE_RULES, RULES_FOR_VALUES } from "./message-rules.ts";
import { maskNumbers, maskVolatileNumbers } from "./numbers.ts";

const MAX_LINES = 10;
const MAX_LENGTH = 600;
const MAX_ASSERTION_LINES = 100;
const MAX_ASSERTION_LENGTH = 2000;

/** From here on a message lists who imported what or gives general advice, or has run into a wrapper's output. */
const APPENDIX =
  /^(?:Require stack:|\(Background on this error|For further information visit|g?make(?:\[\d+\])?: |npm (?:error|ERR!) |(?:TRACE|DEBUG|INFO)\b)/;
const DIFF_LEGEND = /^(?:[+-] (?:actual|expected|received)\b.*|[\s^~.,[\]{}]*)$/i;
const DIFF_LINE = /^[+-]/;
/** The test's own words before the values, as in `order 20918: got 1, want 2`. */
const PREAMBLE = /^(?!expected |assert )[^'=]{1,200}?: (?=got |want |expected )/;
const HAS_DIFF = /^.*\s+(?:[+-] expected|expected: |actual expected)/i;
const BRACKETS = /^[+-][\s,[\]{}]*$/;
/** A value that is compared with a bound is usually a measurement, such as a duration, and varies between runs. */
const BOUND = /(?:less|greater) ?than|to be (?:above|below|at least|at most|within) |^assert .* [<>]=? /i;
/** `expected 1 to be 2`, `assert 1 == 2`, `got 1, want 2` or `1 !== 2`, perhaps after a label. */
const BEFORE_VALUES = /^(?:expected:? |assert |got |[A-Z][\w ]{0,30}: )/;
const OPERATOR = /,? (?:to be|to (?:deeply |strictly )?equal|[!=]==?|want|but was:) /;
const REMARK = " // Object.is equality";
/** A line that holds one side, in a diff or under a label. */
const ONE_SIDE = /^(?:-|[Ee]xpected:|left:) */;
const OTHER_SIDE = /^(?:\+|Received:|[Aa]ctual:|got:|right:) */;

/** A message without what varies between runs. `files` are those that its trace names. */
export function normaliseMessage(message: string, files: readonly string[], wording: Wording = []): string {
  return normaliseLines(selectSignedLines(message).slice(0, MAX_LINES), MAX_LENGTH, (line) =>
    normaliseText(maskPaths(applyRules(line, wording), files)),
  );
}

/** Like `normaliseMessage`, but keeps the compared values, since only they distinguish two bugs in one test. */
export function normaliseAssertion(message: string, files: readonly string[], wording: Wording = []): string {
  const lines = selectSignedLines(message);
  const [first = ""] = lines;
  const isBounded = BOUND.test(first);
  const isRestated = HAS_DIFF.test(message) && statesBothValues(first);
  const kept = (isRestated ? [first] : sortDiffLines(lines))
    .slice(0, MAX_ASSERTION_LINES)
    .map((line) => applyRules(line, wording).replace(/\s+/g, " "));
  const mask = (text: string): string =>
    maskVolatileNumbers(maskVolatileText(maskPaths(text, files)).replace(PREAMBLE, maskNumbers), isBounded);
  const maskLess = (text: string): string => applyRules(text, RULES_FOR_VALUES);
  return normaliseLines(kept, MAX_ASSERTION_LENGTH, masksDifference(kept, mask) ? maskLess : mask);
}

export function normaliseText(line: string): string {
  return maskNumbers(maskVolatileText(line));
}

/** Without ids, times and hosts, but with its plain numbers. */
export function maskVolatileText(line: string): string {
  const spaced = line.replace(/\s+/g, " ");
  return spaced && applyRules(spaced, MESSAGE_RULES);
}

/** Removed lines, then added ones. Diff tools order lines and brackets differently, but agree on the values. */
function sortDiffLines([first = "", ...rest]: readonly string[]): string[] {
  const pickLines = (mark: string): string[] =>
    rest.filter((line) => line.startsWith(mark) && !BRACKETS.test(line)).map((line) => `${mark} ${line.slice(1)}`);
  const changes = [...pickLines("-"), ...pickLines("+")];
  return [first, ...(changes.length > 0 ? changes : rest)];
}

function normaliseLines(lines: readonly string[], maxLength: number, normalise: (line: string) => string): string {
  let normal = "";
  for (const line of lines) {
    if (line !== "" && normal.length < maxLength) normal += `${normalise(line)} `;
  }
  return normal.slice(0, maxLength).toWellFormed().trim();
}

function applyRules(line: string, rules: Wording): string {
  return rules.reduce((text, { pattern, becomes, when }) => {
    if (typeof becomes === "function") return text.replace(pattern, becomes);
    return when ? text.replace(pattern, (match) => (when(match) ? becomes : match)) : text.replace(pattern, becomes);
  }, line);
}

function selectSignedLines(message: string): string[] {
  const [first = "", ...rest] = message.split("\n").map((line) => line.trim());
  const appendix = rest.findIndex((line) => APPENDIX.test(line));
  const details = (appendix < 0 ? rest : rest.slice(0, appendix)).filter((line) => !DIFF_LEGEND.test(line));
  // How much context surrounds a diff depends on the tool's version.
  const changes = details.filter((line) => DIFF_LINE.test(line));
  return [first, ...(changes.length > 0 ? changes : details)];
}

/**
 * Whether `mask` makes two compared values equal, as with two dates or checksums. It would then hide the very
 * difference that failed the test.
 */
function masksDifference(lines: readonly string[], mask: (text: string) => string): boolean {
  const side = (mark: RegExp): string[] => lines.flatMap((line) => (mark.test(line) ? line.replace(mark, "") : []));
  const operands = lines.map((line) => line.replace(BEFORE_VALUES, "").replace(REMARK, "").split(OPERATOR));
  const ours = new Set([...side(ONE_SIDE), ...operands.flatMap(([left = "", right]) => (right ? left : []))]);
  const theirs = new Set([...side(OTHER_SIDE), ...operands.flatMap(([, right]) => right ?? [])]);
  const masked = new Set([...ours].filter((value) => !theirs.has(value)).map(mask));
  return [...theirs].some((value) => !ours.has(value) && masked.has(mask(value)));
}

const ROOT = /(?:(?:file|unix):\/\/\/?)?(?:[A-Za-z]:[\\/]|~?\/(?![/\s]))/.source;
const WORD = /[^\s\\/'"`:,;()<>]/.source;
/** A folder's name may have spaces, if it does not end as a file's name does and the path goes on after it. */
const FOLDER = String.raw`${WORD}+(?:(?<!\.\w{1,5})(?: (?!(?:to|in|from|at|and|or|is|by|with|for) )(?:${WORD}+|\(\w+\))){1,3})?[\\/]{1,2}`;
/** Between quotes, a path's last name can have spaces too. */
const QUOTED_PATH = `(?<=')${ROOT}[^'":,]{1,300}(?=')`;
const ABSOLUTE_PATH = new RegExp(
  String.raw`${QUOTED_PATH}|(?<![^\s'"\x60(=[,])${ROOT}\\?(?:${FOLDER}){0,40}${WORD}*`,
  "g",
);

/** Where checkouts and scratch files live. Other absolute paths, like `/api/users` or `/etc/hosts`, mean the same everywhere. */
const MACHINE_SPECIFIC =
  /^(?:[A-Za-z]:|~|\/(?:home|Users|root|tmp|private|var|opt|srv|mnt|data|app|src|code|usr|builds?|work|workspaces?|github|__w|Volumes))(?:\/|$)/;
const TEMPORARY_FOLDER = /(?:\/te?mp|\/var\/folders\/.*\/T)$/i;
const EXTENSION = /\.[a-z][a-z\d]{0,9}$/;
const GENERATED_NAME = /^tmp|[-_.](?:[A-Za-z\d]{6}|\w{8})(?:\.|$)|\d/;

/** Cuts each absolute path down to the part that is the same in every checkout. `files` are those the trace names. */
function maskPaths(line: string, files: readonly string[]): string {
  return line.replace(ABSOLUTE_PATH, (spelling) => {
    const stop = spelling.endsWith(".") ? "." : "";
    return toPortablePath(toPlainPath(spelling).replace(/[./]$/, ""), files) + stop;
  });
}

function toPortablePath(path: string, files: readonly string[]): string {
  const name = baseName(path);
  const extension = EXTENSION.exec(name)?.[0] ?? "";
  if (TEMPORARY_FOLDER.test(parentFolder(path)) && GENERATED_NAME.test(name)) return `<temporary>${extension}`;
  if (files.some((file) => file.startsWith(`${path}/`))) return "<folder>";
  if (extension) return toStableName(path);
  const top = path.slice(0, path.indexOf("/", 1) + 1);
  const isNearTheCode = top !== "" && files.some((file) => file.startsWith(top));
  if (!isNearTheCode && !MACHINE_SPECIFIC.test(path)) return path;
  // With no frames to compare it with, a bare folder may well be the checkout itself.
  return files.length > 0 ? name : "<folder>";
}
