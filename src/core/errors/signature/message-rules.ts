import { looksRandom } from "../../redaction/randomness.ts";
import { BUNDLE_IN_MESSAGE } from "./bundles.ts";

export interface MessageRule {
  name: string;
  pattern: RegExp;
  /** What stands for a match. It may use the pattern's groups, as in `$1`. */
  becomes: string | ((match: string) => string);
  /** A further test of the matched text. */
  when?: (match: string) => boolean;
}

/** One error in the words of different versions of a tool, and messages that quote their input. */
const WORDING: readonly MessageRule[] = [
  {
    name: "older V8",
    pattern: /Cannot read property ('[^']*') of (\w+)/g,
    becomes: "Cannot read properties of $2 (reading $1)",
  },
  { name: "suggestion", pattern: /[.,]? \(?(?:Did you (?:mean|forget)|Perhaps you meant)\b.*/gi, becomes: "" },
  { name: "JSON excerpt", pattern: /, (?:\.\.\.)?".{0,80} is not valid JSON/g, becomes: " in JSON" },
  { name: "JSON position", pattern: / at position \d+(?: \(line \d+ column \d+\))?/g, becomes: "" },
  {
    name: "Python's division",
    pattern: /(?:float |integer )(?:floor )?(?:division|modulo)(?: or modulo)? by zero/g,
    becomes: "division by zero",
  },
  { name: "unparsable number", pattern: /(with base \d+|convert string to float): .*/g, becomes: "$1" },
  {
    name: "duplicate key",
    pattern: /(Key \([^()]{1,100}\)=|Duplicate entry )(?:\([^()]{0,200}\)|'[^']{0,200}')/g,
    becomes: "$1<value>",
  },
  { name: "failing row", pattern: /(Failing row contains |\[parameters: ).*/g, becomes: "$1<value>" },
  {
    name: "rejected input",
    pattern:
      /(invalid input (?:syntax|value) for [\w ]{1,60}: |Cast to \w+ failed for value |For input string: |Invalid isoformat string: |time data |could not convert string to \w+: |strconv\.\w+: parsing )(?:"[^"]{1,200}"|'[^']{1,200}')/g,
    becomes: "$1<value>",
  },
  { name: "duplicate document", pattern: /(dup key: \{ ?[\w.]{0,60}:) .*/g, becomes: "$1 <value>" },
  { name: "progress bar", pattern: /(?<=^| )\[(?:[=#][=#> .-]{1,100}| )\](?= |$)/g, becomes: "" },
  { name: "errno, which differs by system", pattern: /\[Errno -?\d+\] (?=[A-Za-z])/g, becomes: "" },
  { name: "quotes", pattern: /["`‘’“”]/g, becomes: "'" },
];

/** Generated values, which no test would have as its expected value. */
const GENERATED: readonly MessageRule[] = [
  { name: "pytest's folder", pattern: /pytest-of-[\w.-]{1,40}\/pytest-\d+(?:\/popen-gw\d+)?/g, becomes: "<temporary>" },
  { name: "temporary name", pattern: /\btmp(?=[a-z]{0,7}[\d_])[a-z\d_]{8}\b/g, becomes: "<temporary>" },
  { name: "object's hash", pattern: /(?<=[A-Za-z;]@)[a-f\d]{5,8}\b(?![.-])/g, becomes: "<n>" },
  { name: "set, in hash order", pattern: /(?<=\{)'[^']{0,80}'(?:, '[^']{0,80}'){1,30}(?=\})/g, becomes: sortItems },
  { name: "UUID", pattern: /(?<![a-f\d])[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}/gi, becomes: "<n>" },
  {
    name: "clock's reading",
    pattern: /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,](?!000|999)\d+(?:Z|[+-]\d\d:?\d\d)?/g,
    becomes: "<time>",
  },
  { name: "object's address", pattern: /\b0x[\da-f]{9,16}\b/gi, becomes: "<n>" },
];

/** What else changes from one run or machine to the next. Plain numbers are judged afterwards. */
const VOLATILE: readonly MessageRule[] = [
  BUNDLE_IN_MESSAGE,
  {
    // Kubernetes draws these from an alphabet with no vowels. Alone, five such letters may be a word, as `https` is.
    name: "pod's suffix",
    pattern:
      /-(?:[b-df-hj-np-tv-z2-9]{8,10}|\d{8})-[b-df-hj-np-tv-z2-9]{5}(?![A-Za-z\d])|(?<=\b[Pp]ods?[ /]'?[a-z][a-z\d-]{0,62})-[b-df-hj-np-tv-z2-9]{5}(?![\w-])/g,
    becomes: "",
  },
  {
    name: "names listed from a set",
    pattern:
      /(?<=\b(?:missing|unknown|unexpected|required|extra|unsupported|one of)\b[a-z() ]{0,30}: [[(]?)'?[\w.-]{1,60}'?(?:, '?[\w.-]{1,60}'?){1,30}(?=[\])]|$)/gi,
    becomes: sortItems,
  },
  {
    name: "date",
    pattern: /\b\d{4}[-/]\d\d[-/]\d\d(?:[T _]\d\d[:_-]\d\d(?:[:_-]\d\d)?(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?/g,
    becomes: "<time>",
  },
  {
    name: "day",
    pattern:
      /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:\d\d?[ -])?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)(?: +|-)\d+(?:,? \d{4})?/g,
    becomes: "<time>",
  },
  { name: "time", pattern: /(?:\b|(?<=\\n))\d\d?:\d\d:\d\d(?:[.,]\d+)?/g, becomes: "<time>" },
  { name: "email", pattern: /(?<![\w.+-])[\w.+-]{1,64}@[a-z][\w-]{0,62}(?:\.[a-z]{2,}){1,4}/gi, becomes: "<email>" },
  {
    name: "host",
    pattern: /\b\d{1,3}(?:\.\d{1,3}){3}\b|\blocalhost\b|\[::1?\]|(?<![\w:])::1?(?=:\d)/g,
    becomes: "<host>",
  },
  { name: "position", pattern: /(\.[A-Za-z]{1,6})(?::\d+:\d+|\(\d+,\d+\))/g, becomes: "$1" },
  { name: "address", pattern: /\b0x(?![8c]0[\da-f]{6}\b)[\da-f]+\b/gi, becomes: "<n>" },
  // Digits that were passed to a function as text are left to the rules for numbers.
  {
    name: "hash",
    pattern: /(?<![A-Za-z\d])(?=[a-f]{0,64}\d)(?!(?<=\w\(['"])\d+['"])[a-f\d]{7,}(?![A-Za-z\d])/g,
    becomes: "<n>",
  },
  { name: "prefixed id", pattern: /(?<=\b[a-z]{2,8}_)[A-Za-z\d]{12,}/g, becomes: "<n>", when: isMixed },
  { name: "generated id", pattern: /(?<![A-Za-z\d])[A-Za-z\d]{8,}/g, becomes: "<n>", when: isGeneratedId },
  {
    name: "quantity",
    pattern: /(?<![\w.])\d+(?:\.\d+)? ?(?:[nµum]?s|m|h|min|(?:milli)?seconds?|[kKMGT]i?B|bytes?|p[tx]|%)(?!\w)/g,
    becomes: "<n>",
  },
];

export const MESSAGE_RULES: readonly MessageRule[] = [...WORDING, ...GENERATED, ...VOLATILE];
/** For compared values that differ only in a date, a size or the like. */
export const RULES_FOR_VALUES: readonly MessageRule[] = [...WORDING, ...GENERATED];

function sortItems(list: string): string {
  return list.split(", ").sort().join(", ");
}

/** Mixed in a way that camel case is not. */
function isMixed(word: string): boolean {
  return /[a-z]/.test(word) && /[A-Z]{2}|\d[A-Za-z]|[A-Z]\d|[A-Z][a-z][A-Z]|[A-Z]$/.test(word);
}

/** A name such as `toBase64Url` has digits in one place, and one such as `getXmlById` has none. */
function isGeneratedId(word: string): boolean {
  const digitRuns = word.match(/\d+/g)?.length ?? 0;
  if (/^[A-Z\d]{20,}$/.test(word)) return digitRuns >= 2;
  if (!looksRandom(word)) return false;
  return digitRuns >= 2 || !/[a-z]{3}/.test(word) || word.length >= 20 || /[A-Z]{2}[a-z]*\d|\d[a-z]/.test(word);
}
