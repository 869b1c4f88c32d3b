import { isAdvice, isGeneric, isTotal, saysChildFailed } from "./generic.ts";

/** What one line of any tool's output is, going by the signs that most tools share. */
export type Sign =
  /** A test's name, marked as failed. */
  | "failed test"
  /** An error's type or severity, as a label. */
  | "label"
  /** A place in a file, then a statement. */
  | "place"
  /** A phrase such as "not found". */
  | "complaint"
  /** A word such as "failed". */
  | "mention"
  /** It says that something failed but not why: a total, or a wrapper's note that its child exited. */
  | "summary"
  | "warning"
  | "passed test"
  /** The program went on: a log of normal work, or the echo of a command. */
  | "progress";

const SEVERITY =
  "(?:error|Error|ERROR|fatal|Fatal|FATAL|panic|PANIC|exception|Exception|EXCEPTION|emerg|crit|CRITICAL|SEVERE)";
const DURATION = String.raw`(?: +[([]?(?:in )?\d[\d.]* ?(?:ms|s|secs?|seconds)[)\]]?)?`;

/** What stands before or after the name of a test that failed. */
export const FAILED_TEST = new RegExp(
  [
    String.raw`^[^\w│├└|]{0,8}?(?:\d+[.)] )?(?:\[ *(?:FAIL(?:ED|URE)?|[Ff]ail(?:ed)?|-) *\]:?|FAIL(?:ED|URE)?(?:[:!]+| in\b|(?=\s))|ERROR in(?= \()|(?:Failure|Failed tests?(?=: +\S| \()|Failed(?=: +\S+$)|Test [Ff]ailed)(?::|(?= \())|not ok\b(?: \d+)?|[✕✗✘✖❌⨯](?= )(?! +(?:\d+:\d+|#\d+:) ))[ -]*`,
    String.raw`(?:(?<! (?:has|have|had|was|is))[ .:]\[? ?(?:FAIL(?:ED|URE)?|<<< ERROR|\*+ ?(?:failed|FAILED)(?: test case \d+ of \d+)? ?\*+)|\.\.\. (?:ERROR|fail)|\.{4}Failed| {2}\[?(?:[Ff]ail(?:ed)?|ERROR)) ?\]?!?${DURATION}$`,
    String.raw` \(FAILED - \d+\)$|(?:^|:(?= ))(?: ?Test Failed| ?Error During Test) at(?= )`,
  ].join("|"),
);
/** The name of a test that failed is on the next line. */
export const FAILURES_HEADING = new RegExp(
  String.raw`^\W{0,6}(?:\d+\) )?(?:\[FAIL(?:ED)?\]${DURATION}|(?:[Ff]ailures?|(?:Failing|Failed) (?:tests|examples|specs)|Tests in error|FAILED TESTS):|\d+ failing)$`,
);
/** A checker's list of what it found is on the next lines. */
export const PROBLEMS_HEADING = /^(?:Errors|Issues|Problems|Violations|Offen[sc]es)(?: found)? ?:\W{0,3}$/;

/** Tools that run no tests mark their errors in the same ways. */
const MARKED_COMPLAINT =
  /^\W*(?:FAIL(?:ED|URE)?\W+)?(?:Could ?n[o']t|Cannot|Can't|Unable to|Failed to|Missing|Invalid|Unknown|Unexpected|No|Error\b:?) |(?:not found|does not exist)\.?$|\bnot .*!$|\bnot (?:reached|met)\b| (?:must|may not) .*\[[\w/-]+\]$/;

/** Some build tools put one before every line. */
export const LEVEL_TAG = /^(?:\[(?:info|error)\]|npm (?:ERR!|error))(?: |$)/i;

const LABEL = new RegExp(
  String.raw`[A-Za-z](?:Error|Exception)(?:[:)]| : )|(?:^|[\s[(:])${SEVERITY}(?:\[[\w-]+\]| [A-Z]*\d+| ?\([^()]{1,80}\)| )?[:\]!]|panicked at |^(?:[A-Z]\w+ )?Error (?:at|in|on) |^(?:[│|].*|Vulnerability.*)\b(?:CVE|GHSA|GO|RUSTSEC|PYSEC)-\w{4}-|^\[!\] |^! [A-Z]|\| ERROR +\||^Unhandled |^Uncaught |^\s+\d+:\d+ +(?:error|✖) |^\s*[✖✗] +(?:\d+:\d+|#\d+:) |\] \(X\) |^\W{0,3}(?:ERROR|FATAL|ERR!|E:) |level"?[=:] ?"?(?:error|fatal)`,
);
const PLACE =
  /\.\w{1,10}(?:(?::|[:"]? line )\d+(?:[:.]\d+)?: |:\d+:[A-Za-z]|: \d+: |\(\d+(?:,\d+)?\) ?: |:\d+:\d+ (?=\S))(?!\s*(?:[Ww]arning|[Nn]ote|[Ii]nfo|[Hh]int|in [`']))/;
const COMPLAINT =
  /^\W{0,3}(?:\w+ )?(?:error|ERR!)\s|(?<!\*)\*\*\* (?![a-z]+ing )|^\s*× |^[A-Z]{1,3}\d{3,5} |\b(?:not found|no [\w.-]+ found|no such|denied|refused|cannot|can't|(?:could|did|does|is|was|are) ?n[o']t|unable to|failed to|undefined|unbound|unknown|invalid|illegal|missing|unexpected|unrecogni[sz]ed|unsupported|not (?:defined|exist|allowed|supported|accessible|available|met)|timed out|segmentation fault|out of (?:date|sync|memory)|mismatch|stale|too (?:many|long|large|low)|exceed(?:s|ed))\b/i;
const MENTION =
  /(?<![\w./-])(?:errors?|exception|fail(?:s|ed|ing|ures?)?|fatal|abort(?:ed|ing)?|crash(?:ed)?|killed)(?![\w/-]|\.\w)/i;

const WARNING =
  /^\W{0,4}(?:(?:[\w.-]{1,30}:? )?(?:warn(?:ing)?|W:|deprecat\w+)(?![\w-])|npm notice|hint\b|note\b|⚠)|[\s:[](?:warning|note|\w{1,30}Warning)[:\]]|\blevel"?[=:] ?"?warn/i;
/** The program says that it goes on regardless. */
const TOLERATED = /\((?:ignored|non-fatal)\)|[,.;-] ?(?:ignoring|continuing|falling back)\b/i;
const PASSED_TEST =
  /^\s*(?:[✓✔√] |ok +\S|(?:--- )?\[?PASS(?:ED)?\b|\[ *(?:OK|ok|\+) *\])|^test .* \.\.\. ok$|\) \.\.\. ok$| PASSED(?: +\[ *\d+%\])?$|\.{4}Passed$|Failures: 0, Errors: 0|^OK \(\d+ tests?\b/;
const PROGRESS: readonly RegExp[] = [
  /^\W{0,2}(?:TRACE|DEBUG|INFO|NOTICE)\b|\blevel"?[=:] ?"?(?:trace|debug|info)/i,
  /^.{0,24}\d\d:\d\d:\d\d.{0,24}[\s[](?:TRACE|DEBUG|INFO)[\s\]:]/,
  /^\s*(?:[$▸] |[=-]{1,3}> |\[ *RUN *\]|=== RUN|# Subtest: |\[command\])|^> |^\++ ?[a-z./]|^(?:#\d+| >) \[/,
  /(?:\.\.\.| {2}|: ) ?\[? ?(?:ok|OK|PASS|passed|done|yes|no|skipped) ?\]?$|(?:Skipped|SKIPPED)(?: +\[ *\d+%\])?$|^SKIP|\bX(?:FAIL|PASS)\b|# (?:TODO|SKIP)/,
  /^\W{0,4}(?:\d+%\] |\d+ ?(?:\/|of) ?\d+\] |make\S*: )?(?:Compiling|Building|Downloading|Downloaded|Installing|Fetching|Copying|Linking|Unpacking|Setting up|Collecting|Checking|checking|Running|Generating|Processing|Uploading|Resolving|Preparing|Looking for|Performing|Entering|Leaving)\b(?!.*\b(?:failed|FAILED|error:))/,
];
const FRAME = /^\s*(?:at |#\d+ +(?:0x|\S+\()|\d+: (?:[([]|0x)|from \S+:\d+|\S+:\d+:in [`'][^']*'$)/;
/** A line that reports what a program is doing or has done. */
const ACTIVITY =
  /^\W*(?!Missing|Warning|Expect|Unexpect|Detect|Unused|Need|Outdated|\w*thing|String)(?:[a-z]+(?:ing|ed)|wrote|built|ran) |(?:\.\.\.|…)$/i;
/** make and `set -x` echo each command. */
const COMMAND =
  /^\s*(?:[a-z./]\S* (?:\S+ ){0,2}--?[A-Za-z]|\.\/\S+(?: |$)(?<!:\s)|(?:echo|cd|cp|mv|rm|mkdir|test|exit|node|python3?|go|cargo|npm|npx|sh|bash|docker|git|make) )/;
const NONE_FAILED = /\b(?:0|no) (?:errors?|failures?|failed)\b|\b(?:errors|failures|failed)[:=] ?0\b/gi;
/** Every line with a sign of failure has one of these, and most others have none. */
const FAILURE_KEYWORD =
  /err|fail|exception|fatal|panic|emerg|crit|severe|not |n't|no |un[a-z]{4}|denied|refused|invalid|illegal|missing|timed out|fault|out of|mismatch|stale|too |exceed|abort|crash|killed|exit|problem|violation|offen|finding|[a-z]-\w{4}-\w{4}|[✕✗✘✖×❌⨯*!]|\[-\]|\(X\)|\d[:)]|:\d|^E: |^[a-z]{1,3}\d{3}/i;

export function classifyLine(line: string): Sign | undefined {
  if (FRAME.test(line.replace(LEVEL_TAG, ""))) return undefined;
  if (PASSED_TEST.test(line)) return "passed test";
  if (PROBLEMS_HEADING.test(line)) return "label";
  if (!FAILURE_KEYWORD.test(line)) return classifyProgress(line);
  if (FAILURES_HEADING.test(line.replace(LEVEL_TAG, ""))) return "failed test";
  const failing = line.replace(NONE_FAILED, "");
  if (
    saysChildFailed(line) ||
    (isTotal(failing) && MENTION.test(failing.replace(/problem|violation|offen[sc]e|finding/, "error ")))
  )
    return "summary";
  // sbt and Gradle log a failed test at the level of progress.
  if (FAILED_TEST.test(line.replace(LEVEL_TAG, ""))) {
    if (isGeneric(line)) return "summary";
    return MARKED_COMPLAINT.test(line) ? "label" : "failed test";
  }
  const sign = classifyProgress(line) ?? (isAdvice(line) ? undefined : classifyError(failing));
  return sign === "mention" && isGeneric(line) && !line.endsWith(":") ? "summary" : sign;
}

function classifyProgress(line: string): Sign | undefined {
  if (PROGRESS.some((pattern) => pattern.test(line))) return "progress";
  return TOLERATED.test(line) || (WARNING.test(line) && !/\berror:/i.test(line)) ? "warning" : undefined;
}

/** Whether a sign shows that the program kept working. */
export function isProgress(sign: string | undefined): boolean {
  return sign === "progress" || sign === "passed test";
}

function classifyError(line: string): Sign | undefined {
  if (LABEL.test(line)) return "label";
  if (PLACE.test(line)) return "place";
  if (COMPLAINT.test(line)) return "complaint";
  return MENTION.test(line) ? "mention" : undefined;
}

/** Whether a line is progress, a summary, a warning or a frame, and so not part of an error's message. */
export function isNoise(line: string): boolean {
  const sign = classifyLine(line);
  return isProgress(sign) || sign === "summary" || sign === "warning" || FRAME.test(line);
}

/** Whether a line with no sign of failure could be a program's complaint, and not a note of what it is doing. */
export function mayBeComplaint(line: string): boolean {
  if ([FRAME, ACTIVITY, COMMAND].some((pattern) => pattern.test(line))) return false;
  return !isProgress(classifyLine(line)) && !isGeneric(line);
}

/** Whether a line surely states an error. */
export function statesError(line: string): boolean {
  const sign = classifyLine(line);
  return sign === "label" || sign === "place";
}
