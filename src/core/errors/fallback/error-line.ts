const SEVERITY = "(?:error|Error|ERROR|fatal|Fatal|FATAL|panic|exception|Exception|emerg|crit|CRITICAL|SEVERE)";

/** Signs that a line states an error, the surest first. */
const SURE_SIGNS: readonly RegExp[] = [
  // A type or a severity, as a label.
  new RegExp(
    String.raw`(?:[a-z](?:Error|Exception)[:)]|(?:^|[\s[(:])${SEVERITY}(?:\[\w+\]| [A-Z]*\d+| ?\([^()]{1,80}\)| )?[:\]]|panicked at |^Unhandled |^Uncaught |^\s+\d+:\d+ +error )`,
  ),
  // A place, then a statement.
  /\.\w{1,10}(?::|:? line )\d+(?:[:.]\d+)?: (?![Ww]arning|[Nn]ote|[Ii]nfo|[Hh]int)\S/,
];
const OTHER_SIGNS: readonly RegExp[] = [
  /^\W{0,3}(?:\w+ )?(?:error|ERR!)\s|\*\*\* |^! |^[A-Z]{1,3}\d{3,5} /i,
  /\b(?:not found|no such|denied|refused|cannot|can't|could ?n[o']t|unable to|undefined|unbound|unknown|invalid|illegal|missing|unexpected|unrecogni[sz]ed|not (?:defined|exist|allowed|supported)|timed out|segmentation fault)\b/i,
  /(?<![\w./-])(?:error|exception|fail(?:ed|ure)?|fatal|abort(?:ed)?|crash(?:ed)?|killed)(?![\w/-]|\.\w)/i,
];

/** Lines that mention errors without being one: progress, totals, and a wrapper's note that its child failed. */
const CHATTER: readonly RegExp[] = [
  /^\W{0,2}(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|npm (?:warn|notice)|hint|note)\b|\blevel"?[=:] ?"?(?:trace|debug|info|warn)/i,
  /^\s*(?:[✓✔√>$] |[=-]{1,3}> |\++ |ok |PASS\b|=== RUN|at )/,
  /\b(?:0|no) (?:errors|failures|failed)\b/i,
  /^g?make(?:\[\d+\])?: (?:\*\*\* (?:\[|Waiting)|Entering|Leaving)/,
  /^npm (?:error|ERR!)(?:$| (?:Lifecycle|code \d|path|workspace|location|command|A complete log))/,
  /ELIFECYCLE|ld returned \d+ exit status|(?:Command failed|Process completed|Job failed:?|script returned) (?:with )?exit (?:code|status)/,
  /\b\d+ (?:\w+ )?errors?\b|[Cc]ompilation (?:aborted|failed|terminated)|returned an error exit/,
];

export type Certainty = "sure" | "any";

export function isChatter(line: string): boolean {
  return CHATTER.some((pattern) => pattern.test(line));
}

/** The lines that show the surest sign found anywhere. An unsure sign gives only its first. */
export function findErrorLines(lines: readonly string[], certainty: Certainty, limit: number): number[] {
  for (const sign of certainty === "sure" ? SURE_SIGNS : [...SURE_SIGNS, ...OTHER_SIGNS]) {
    const found: number[] = [];
    const wanted = SURE_SIGNS.includes(sign) ? limit : 1;
    for (let at = 0; at < lines.length && found.length < wanted; at++) {
      const line = lines[at] ?? "";
      if (sign.test(line) && !isChatter(line)) found.push(at);
    }
    if (found.length > 0) return found;
  }
  return [];
}
