import type { Pattern } from "./patterns.ts";

// These are our own words. They point at a pattern by its number, and never quote its stored text.

const BY_TYPE: Record<Pattern["type"], string> = {
  regression:
    "A fix was stored and the error came back. Add a test that fails on it, and prove the next fix with debug_verify.",
  recurring_error:
    "The same kind of error keeps coming from one place. Look for one cause behind them all, and guard it with a test.",
  hot_file: "Many different errors come from this file. Give it tests before the next change, or split it.",
  error_cluster:
    "Several errors appeared within two hours. Look at what was merged, upgraded or reconfigured just before.",
};

const BY_ERROR: [RegExp, string][] = [
  [
    /of (?:undefined|null)|NoneType|NullPointer|NullReference|nil pointer|Option::unwrap/,
    "Missing values keep getting through. Check them where they enter, and turn on the compiler's or type checker's null checks.",
  ],
  [
    /Cannot find (?:module|package)|No module named|MODULE_NOT_FOUND/,
    "Imports keep failing. Commit the lockfile, and install from it after each pull.",
  ],
  [
    /ECONNREFUSED|ETIMEDOUT|[Cc]onnection refused|timed out/,
    "A service keeps being out of reach. Have the dev and test scripts start it, and wait until it is ready.",
  ],
  [/ReferenceError|NameError|SyntaxError/, "A linter would catch these before they run. Run one on save and in CI."],
  [
    /KeyError|JSON|ValidationError/,
    "Data keeps arriving in a shape that the code does not expect. Parse it against a schema where it enters.",
  ],
];

interface Suggestion {
  /** Positions in the list of patterns, from 1. */
  patterns: number[];
  text: string;
}

export function buildSuggestions(patterns: Pattern[]): Suggestion[] {
  const texts = patterns.map(
    ({ type, error = "" }) =>
      (type === "recurring_error" && BY_ERROR.find(([sign]) => sign.test(error))?.[1]) || BY_TYPE[type],
  );
  return [...new Set(texts)].map((text) => ({
    patterns: texts.flatMap((each, at) => (each === text ? at + 1 : [])),
    text,
  }));
}
