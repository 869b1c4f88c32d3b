const MIN_RUN = 3;
const MAX_WORDS = 8;
const FIRST_WORD = /\S{1,60}/;
const WORD = / *\S{1,100}(?!\S)/gy;
const LEVEL =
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
    if (end - start < MIN_RUN || firsts[start] === "") continue;
    const rests = stripRunPrefix(lines.slice(start, end));
    for (const [index, rest] of rests.entries()) stripped[start + index] = rest;
  }
  return stripped;
}

function maskVaryingParts(word: string): string {
  return word.replace(VARYING, "0").replace(LEVEL, "<level>");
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
function findSharedWord(
  run: readonly string[],
  ends: readonly number[],
): { shape: string; ends: number[] } | undefined {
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
