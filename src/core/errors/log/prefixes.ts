import { joinPatterns } from "../../patterns.ts";

interface Prefix {
  name: string;
  /** Its group `source`, if it has one, names which of several programs wrote the line. */
  pattern: RegExp;
  /**
   * Ordinary output can match too. "needs a run": consecutive lines must share one source. "needs many": that, or most
   * lines match.
   */
  ambiguous?: "needs many" | "needs a run";
  /** If any line matches this, the prefix is accepted without those checks. */
  under?: RegExp;
}

const LEVEL = "(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|trace|debug|info|warn|error|success)";

/** Each takes at most one space after it, because the rest is the program's own indentation. */
const PREFIXES: readonly Prefix[] = [
  { name: "Markdown quote", pattern: /^>(?: (?!Task :)|$)/, ambiguous: "needs many" },
  { name: "gh run view", pattern: /^[^\t]{1,100}\t[^\t]{1,100}\t(?=\d{4}-\d\d-\d\dT)/ },
  { name: "Docker Compose", pattern: /^(?<source>[A-Za-z][\w.-]{0,62}[-_]\d{1,3}) {1,40}\|(?: |$)/ },
  { name: "named container", pattern: /^(?<source>[A-Za-z][\w.-]{0,62}) {1,40}\|(?: |$)/, ambiguous: "needs many" },
  {
    name: "timestamp",
    pattern: /^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| UTC| ?[+-]\d\d:?\d\d)?\]?(?:\s|$)/,
  },
  { name: "clock", pattern: /^\[?\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?: [AP]M)?\]?(?: |$)/ },
  { name: "TeamCity", pattern: /^\[\d\d:\d\d:\d\d\][ WEFi]?:\s{1,8}(?:\[Step \d+\/\d+\](?: |$))?/ },
  { name: "Kubernetes, GitLab, Heroku", pattern: /^(?:std(?:out|err) [FP]|\d\d[OE]\+?|app\[[\w.-]{1,40}\]:)(?: |$)/ },
  { name: "syslog", pattern: /^[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S{1,64} [^\s:]{1,64}:(?: |$)/ },
  {
    name: "logcat",
    pattern:
      /^(?:[VDIWEF]\/[\w.$-]{1,40} *(?:\( *\d+\))?:|\d\d-\d\d [\d:.]{12} +\d+ +\d+ [VDIWEF] [\w.$-]{1,40} *:)(?: |$)/,
  },
  { name: "ctest", pattern: /^(?<source>\d{1,4}):(?: |$)/, ambiguous: "needs a run" },
  { name: "BuildKit", pattern: /^#(?<source>\d{1,3}) \d{1,5}\.\d{1,3}(?: |$)/ },
  {
    name: "BuildKit's summary",
    pattern: /^\d{1,5}\.\d{1,3}(?: |$)/,
    ambiguous: "needs many",
    under: /^ ?> \[.*\] RUN /,
  },
  { name: "Cloud Build", pattern: /^Step #(?<source>\d{1,3})(?: - "[^"]{1,100}")?:(?: |$)/ },
  { name: "pm2", pattern: /^(?<source>\d{1,3})\|[\w.-]{1,40} {0,40}\|(?: |$)/ },
  { name: "foreman", pattern: /^(?<source>[a-z][\w-]{0,40}\.\d{1,2}) {1,40}\|(?: |$)/ },
  {
    name: "Turborepo",
    pattern: /^(?<source>[@a-z][\w@/.-]{0,62}(?::[a-z][\w-]{0,30}){1,2}):(?: |$)/,
    ambiguous: "needs many",
  },
  { name: "pnpm", pattern: /^(?<source>[\w.-]{1,40}\/[\w./-]{1,62} [\w:-]{1,30}):(?: |$)/, ambiguous: "needs many" },
  {
    name: "concurrently, kubectl",
    pattern: new RegExp(String.raw`^\[(?!${LEVEL}\])(?<source>[\w@/.:-]{1,100})\](?: |$)`),
    ambiguous: "needs many",
  },
  { name: "CI annotation", pattern: /^##\[(?:warning|notice|debug|group|endgroup|command)\]/ },
];

/** One test for a line that has none, as most do. Each pattern starts with `^`. */
const HAS_PREFIX = joinPatterns(PREFIXES.map(({ pattern }) => pattern));
/** The prefixes of a log are detected from a sample of this many prefixed lines. */
const SAMPLE = 200;
/** Prefixes can nest, as when CI runs Compose, which runs a logger. */
const MAX_LAYERS = 5;
const MIN_RUN = 4;

/** Removes what CI systems, containers and task runners put in front of a program's lines. */
export function stripPrefixes(lines: readonly string[]): readonly string[] {
  let current = lines;
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    const suspects = current.filter((line) => HAS_PREFIX.test(line));
    const sample = suspects.filter((_, at) => at % Math.ceil(suspects.length / SAMPLE) === 0);
    const prefix = PREFIXES.find((each) => sample.some((line) => each.pattern.test(line)) && hasPrefix(current, each));
    if (!prefix) break;
    current = strip(current, prefix.pattern);
  }
  return current;
}

function hasPrefix(lines: readonly string[], { pattern, ambiguous, under }: Prefix): boolean {
  if (!ambiguous || (under && lines.some((line) => under.test(line)))) return true;
  let [written, prefixed, run] = [0, 0, 0];
  let previous: string | undefined;
  for (const line of lines) {
    const match = pattern.exec(line);
    const source = match?.groups?.source;
    run = source !== undefined && source === previous ? run + 1 : 1;
    if (run >= MIN_RUN) return true;
    previous = source;
    if (match) prefixed++;
    if (line) written++;
  }
  return ambiguous === "needs many" && prefixed >= 2 && prefixed * 2 > written;
}

/** Programs that run together interleave their lines, so each one's are brought together again. */
function strip(lines: readonly string[], pattern: RegExp): string[] {
  const bySource = new Map<string, string[]>();
  let source = "";
  for (const line of lines) {
    const match = pattern.exec(line);
    source = match?.groups?.source ?? source;
    const own = bySource.get(source) ?? [];
    own.push(match ? line.slice(match[0].length) : line);
    bySource.set(source, own);
  }
  // The program that wrote the last line stays last, since ranking depends on how the output ends.
  const last = bySource.get(source) ?? [];
  return [...[...bySource.values()].filter((own) => own !== last), last].flat();
}

const MIN_SHARED_RUN = 3;
const MAX_WORDS = 8;
const FIRST_WORD = /\S{1,60}/;
const WORD = / *\S{1,100}(?!\S)/gy;
const LEVEL_WORD =
  /\b(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|FATAL|DBG|INF|WRN|ERR|trace|debug|info|warn(?:ing)?|error|note|hint|help)\b/g;
/** A time, a counter, a process or an id. */
const VARYING = /[a-f]{0,8}\d[\da-f]*/g;
/** A prefix ends in a separator, a time or a level. Words that lines merely begin with do not. */
const ENDS_A_PREFIX = /[\]:|>)»]$|0[:.]0Z?$|^-$|^<level>$/;
/** A name, or a time. A bare number is a line's or a frame's. */
const NAMES_A_SOURCE = /[A-Za-z]{2}|0[:/-]0[:/.-]0/;
/** A compiler gives the same place for each line of a report, npm its own name and Yarn a code. Formats read these. */
const IS_OUTPUT = /\.\w+[:(]0(?![^ ]*\])|^ *(?:npm|at) |\b[A-Z]{2}0:/;

/**
 * Removes an unlisted prefix from each run of lines that start in the same shape. It counts as a prefix only if the
 * program's own layout shows after it: some line is blank or indented there.
 */
export function stripSharedPrefixes(lines: readonly string[]): string[] {
  const stripped = [...lines];
  const firsts = lines.map((line) => maskVaryingParts(FIRST_WORD.exec(line)?.[0] ?? ""));
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    while (end < lines.length && firsts[end] === firsts[start]) end++;
    if (end - start < MIN_SHARED_RUN || firsts[start] === "") continue;
    const rests = stripRunPrefix(lines.slice(start, end));
    for (const [index, rest] of rests.entries()) stripped[start + index] = rest;
  }
  return stripped;
}

function maskVaryingParts(word: string): string {
  return word.replace(VARYING, "0").replace(LEVEL_WORD, "<level>");
}

/** The run's lines without their prefix, or none if they have no prefix. */
function stripRunPrefix(run: readonly string[]): string[] {
  const shapes: string[] = [];
  let ends = run.map(() => 0);
  let rests: string[] = [];
  while (shapes.length < MAX_WORDS) {
    const shared = findSharedWord(run, ends);
    if (!shared) break;
    ends = shared.ends;
    shapes.push(shared.shape);
    const prefix = shapes.join(" ");
    if (IS_OUTPUT.test(prefix)) return [];
    if (ENDS_A_PREFIX.test(shared.shape) && NAMES_A_SOURCE.test(prefix.replaceAll("<level>", "")))
      rests = run.map((line, index) => line.slice((ends[index] ?? 0) + 1));
  }
  const isLaidOut =
    (rests.some((rest) => /^(?:[\s│]|$)/.test(rest)) && rests.some((rest) => /^\S/.test(rest))) ||
    (rests.includes("") && rests.some(Boolean));
  return isLaidOut ? rests : [];
}

/** The shape of the word after `ends`, if it is the same in each line. */
function findSharedWord(run: readonly string[], ends: number[]): { shape: string; ends: number[] } | undefined {
  let shape: string | undefined;
  const next: number[] = [];
  for (const [index, line] of run.entries()) {
    WORD.lastIndex = ends[index] ?? 0;
    const word = WORD.exec(line)?.[0].trimStart();
    if (word === undefined) return undefined;
    next.push(WORD.lastIndex);
    shape ??= maskVaryingParts(word);
    if (maskVaryingParts(word) !== shape) return undefined;
  }
  return shape === undefined ? undefined : { shape, ends: next };
}
