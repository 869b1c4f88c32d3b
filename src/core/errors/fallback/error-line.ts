/** Signs that a line states an error, the surest first. */
const SIGNS: readonly RegExp[] = [
  /(?:^|[\s[(])(?:[\w.:]{0,120}[a-z](?:Error|Exception)[:)]|(?:error|Error|ERROR|fatal|FATAL|Fatal error|panic)(?:\[\w+\]| [A-Z]*\d+)?(?::|\])|panicked at )/,
  /\.\w{1,10}(?::|: line )\d+(?::\d+)?: (?!warning|note|info)\S/,
  /^\W{0,3}(?:\w+ )?(?:error|ERR!)\s|\*\*\* /i,
  /\b(?:not found|no such|denied|refused|cannot|can't|could not|unable to|undefined|invalid|unexpected|timed out|segmentation fault)\b/i,
  /\b(?:error|exception|fail(?:ed|ure)?|fatal|abort(?:ed)?|crash(?:ed)?|killed)\b/i,
];

/** Lines that mention errors without being one: progress, totals, and a wrapper's note that its child failed. */
const CHATTER: readonly RegExp[] = [
  /^\W{0,2}(?:TRACE|DEBUG|INFO|WARN(?:ING)?|npm warn|hint|note)\b/i,
  /^\s*(?:[✓✔√>+$] |ok |PASS\b|=== RUN|at )/,
  /\b(?:0|no) (?:errors|failures|failed)\b/i,
  /^g?make(?:\[\d+\])?: (?:\*\*\* \[|Entering|Leaving)/,
  /^npm (?:error|ERR!) (?:Lifecycle|code \d|path|workspace|location|command|A complete log)/,
  /ELIFECYCLE|ld returned \d+ exit status|(?:Command failed|Process completed|Job failed:?) (?:with )?exit code/,
];

export function isChatter(line: string): boolean {
  return CHATTER.some((pattern) => pattern.test(line));
}

/** The index of the first line that shows the surest sign found anywhere. */
export function findErrorLine(lines: readonly string[]): number | undefined {
  for (const sign of SIGNS) {
    const at = lines.findIndex((line) => sign.test(line) && !isChatter(line));
    if (at >= 0) return at;
  }
  return undefined;
}
