import { joinPatterns } from "../../patterns.ts";

/** A wrapper's note that its child failed. It may name a target or a command, which is the same whatever went wrong. */
const CHILD_FAILED = joinPatterns([
  /\b(?:exit(?:ed)?|returned|finished|terminated|completed|failed)(?: (?:with|abnormally|a|an|error|non-zero|nonzero))* (?:exit|return|status|code)(?: (?:code|status|value))?\W{1,3}(?![345]\d\d\b)[1-9]|\bexited (?:with |\()[1-9]|\bnon-?zero (?:exit|code|status|return)|\d exit status|returned an error (?:exit|code)|\bExit(?: ?code|Failure)\W{1,3}[1-9]/,
  /\*\*\* (?:\[.*\] Error \d|Waiting for)|recipe for target .* failed|not remade because of errors|ninja: build stopped|^FAILED: (?:\[code=\d+\] )?\S+[./]\w+(?: |$)/,
  /^npm (?:error|ERR!)(?:$| (?:Lifecycle|code \d|path|workspace|location|command|A complete log|Test failed))|ELIFECYCLE|ERR_PNPM_RECURSIVE/,
  /^(?:> Task )?:\S+ FAILED$|Execution failed for task '[^']*'\.?$|Failed to execute goal .*(?:There (?:are|were) test failures|Compilation failure|Command execution failed)|The forked VM terminated|\.xml:\d+: (?:exec|Java) returned: [1-9]|There were failing tests|^(?:\[ERROR\] )?(?:-> )?\[Help \d\]/,
  /[Cc]ould not compile [`']|aborting due to|to rerun pass|^FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])$|[Cc]ompilation (?:aborted|failed|terminated)|InvocationError|: commands failed$/,
  /^.{0,4}The command .* failed(?:\. Retrying| \d times)|did not complete successfully|errored during testing|Some tests did not pass|has failed this build|found too many warnings/,
  /^\W{0,4}(?:Error|ERROR|Warning):? (?:Task )?\S+ failed(?: while [^:]*: \w*abort\w*|\. Use --force.*)$/,
  /^\W{0,4}(?:(?:Error|ERROR):? |[\w-]{1,40}: )?(?:[\w.-]{1,30} ){1,3}(?:[Tt]ests?|[Cc]hecks?|[Bb]uild|[Ss]tep|[Jj]ob|[Tt]ask|[Ss]cript|[Ss]uite) (?:has |have )?(?:failed|FAILED)[.!]*$/,
]);

/** A count of errors or of tests that failed, with no more said of any of them. */
const TOTAL =
  /^(?!.*(?:xpect|\bgot\b|\.\w+:\d))(?:.*\b\d+ (?:\w+[ (]){0,2}(?:errors?|failures?|problems?|violations?|offen[sc]es?|findings?)\b|.*\bproblems, \d+ warnings?|Total: \d+ \([^)]*\)$|.*\b\d+ (?:(?:tests?|specs?|assertions?|examples?|checks?) (?:failed|passed)|(?:failed|passed|failing)[,;|]|failed in \d|assertions|tests? pass)|.*\b(?:Detected|Found|could not read) \d+ [a-z ]{1,40}(?:[.!,-]|$)|.*\b(?:Fail(?:ed|ures?)|Errors): +\d+(?:[,.;] |$))(?!.*: +[A-Za-z'"])/i;
const COUNTS_WARNINGS =
  /\b[1-9]\d* (?:violation|warning|problem|offen[sc]e|issue)s?\b(?! generated)|too many warnings/i;
const CLOSING_LINES = 5;
/** It sends the reader to a log, a report or a manual. */
const ADVICE =
  /^\W{0,4}(?:(?:ERROR|error|INFO|info|note)\W{1,3})?(?:(?:Please )?(?:[Ss]ee|[Rr]efer to|[Cc]heck|[Vv]isit|[Rr]ead|Get more help)\b.*(?:logs?\b|report|https?:|details|above|documentation|results|output|files|trace)|For (?:more|further) |To (?:see|rerun|re-run) |(?:Re-r|R)un (?:with|Maven) |After correcting the problems)/;

/** Fixed sentences that runtimes and CI systems print for any failure. */
const STOCK_PHRASES =
  /(?:note: )?This error originates from a subprocess.*|This error originated either by throwing.*?with the reason|\bcode: 'ERR_UNHANDLED_REJECTION'|No output has been received.*|The job (?:exceeded|running on|has exceeded).*|Ran all test suites.*|Inspect your code changes or re-run .*/g;

/** What any runner, build tool or shell says of any failure. */
const GENERIC_WORDS = new Set(
  `a an the of in on at to for by with from and or is are was were be been has have had it its this that there some one
  more all no not due while during after out above below following previous see please check details detail info
  information log logs output report reports result results summary total time duration seconds second sec secs ms min
  error errors err fail fails failed failing failure failures fatal exception exceptions problem problems issue issues
  warning warnings abort aborted aborting crash crashed panic unhandled uncaught rejection rejected promise thrown unknown
  unexpected internal something went wrong what occurred occured encountered found detected generated reported runtime
  undefined null nil none object message reason stack trace traceback
  test tests testing suite suites spec specs case cases example examples assertions file files snapshot snapshots unit
  scenario scenarios step steps task tasks job jobs run runs ran running executed execution executing
  pass passed passing ok success successes successful successfully unsuccessful succeeded skip skipped pending ignored
  todo measured filtered incomplete completed complete finished done stopped configuring subprocess server estimated try halted cancelled canceled operation
  build builds built compile compiling compilation transform bundle lint linting command commands script process
  program make npm yarn pnpm rake exit exited exiting code status signal returned terminated killed
  segmentation fault segfault core dumped bus trap sigsegv sigabrt sigkill sigterm sigbus java lang system`.split(
    /\s+/,
  ),
);

/** Words that any assertion prints. They identify a failure only together with a test's name. */
const ASSERTION_WORDS = new Set(
  `assert assertion asserting expect expected expectation received actual got want wanted but equal equals equality
  strict strictly deep deeply true false value values should did match left right`.split(/\s+/),
);

/** Camel case is split, so that `AssertionError` is two words. Placeholders such as `<n>` are none. */
const WORD = /<\w+>|\[REDACTED\]|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+/gu;
/** An error code or an HTTP status names a kind of failure, as a count or an exit code does not. */
const CODE = /\b[A-Z]{1,4}-?\d{3,5}\b|(?:status|code|HTTP|[Ee]rror)\W{1,3}(?!500)[345]\d\d\b|\b0x[8cC]0\w{6}\b|'\w'/;
/** A tool's name is generic, except when that tool is what is missing. */
const MISSING = /not found: \w|\w: (?:command )?not found|\bno \w+ found/i;

export function saysChildFailed(line: string): boolean {
  return CHILD_FAILED.test(line);
}

/** Whether a run ends by counting its warnings, as a linter does that fails on them. */
export function failsOnWarnings(lines: readonly string[]): boolean {
  return lines.slice(-CLOSING_LINES).some((line) => COUNTS_WARNINGS.test(line));
}

export function isTotal(line: string): boolean {
  return TOTAL.test(line);
}

export function isAdvice(line: string): boolean {
  return ADVICE.test(line);
}

/** Whether a line could be said of any failure. */
export function isGeneric(line: string): boolean {
  return !hasWordOutside(line, GENERIC_WORDS);
}

/** Whether a line could be said of any failed assertion. */
export function isGenericAssertion(line: string): boolean {
  return !hasWordOutside(line, GENERIC_WORDS, ASSERTION_WORDS);
}

function hasWordOutside(line: string, ...vocabularies: ReadonlySet<string>[]): boolean {
  if (saysChildFailed(line) || isTotal(line) || isAdvice(line)) return false;
  const text = line.replace(STOCK_PHRASES, "");
  for (const [word] of text.matchAll(WORD)) {
    const isWord = /^(?:\p{L}{2}|\p{Lo})/u.test(word);
    if (isWord && !vocabularies.some((words) => words.has(word.toLowerCase()))) return true;
  }
  return CODE.test(text) || MISSING.test(text);
}
