import { join } from "node:path";
import { hasOption, listOptionValues } from "./arguments.ts";
import { filterByName, JAVASCRIPT, readOutline } from "./javascript.ts";
import { listTestFiles, namesFile, pathBelow, readSmallFile } from "./paths.ts";
import { matchesPattern, type Runner, readPath, TEXT, type TestRun } from "./runner.ts";

const TEST = /^(?<mark>[✔✓√-]|\d+\)) (?<name>.+?)(?: \(\d+ms\))?$/;
/** The count of failures follows this line. A blank line beside it shows that no `grep` has removed that count. */
const SUMMARY =
  /\n\n {2}[1-9]\d* passing \(\w+\)(?:\n {2}\d+ pending)?\n?$|^ {2}[1-9]\d* passing \(\w+\)(?:\n {2}\d+ pending)?\n\n/m;
const FAILURE = /^ +(?:\d+ failing$|\d+\) |[.,․]*![.,․!]*$)/m;
const SETTINGS_FILES = ["js", "cjs", "mjs", "json", "jsonc", "yaml", "yml"].map((extension) => `.mocharc.${extension}`);

export const mocha: Runner = {
  name: "mocha",
  ...JAVASCRIPT,
  countOwnWords: ([program]) => (program === "mocha" || program === "_mocha" ? 1 : undefined),
  options: {
    neutral: `--reporter= -R= --colors --color -c --no-colors --no-color -C --bail -b --exit --recursive --require= -r=
      --check-leaks --full-trace --slow= -s= --forbid-only --parallel -p --jobs= -j= --ui= -u=`,
    name: "--grep= -g= --fgrep= -f= --invert -i",
    filter: "--ignore= --exclude=",
    condition: "--timeout= -t= --retries= --config= --extension=",
    noVerdict: "--dry-run",
    unclear: "--spec=",
  },
  selection: {
    switches: "--invert -i --bail -b --full-trace --inline-diffs --color --colors --no-color --no-colors -C --exit",
    values: {
      "--grep -g --fgrep -f": TEXT,
      "--reporter -R": ["spec", "dot", "list", "min", "tap", "json", "json-stream", "progress", "xunit"],
    },
    argumentsVariable: "MOCHA_OPTIONS",
    readOperand: readPath,
  },
  selectsFile(run, file) {
    if (mayBeIgnored(run, file)) return false;
    const settings = readSettings(run);
    const isRecursive = hasOption(run, "--recursive") || /\brecursive["']?: *true/.test(settings);
    const hasExtension =
      /\.[cm]?js$/.test(file) || listOptionValues(run, "--extension").some((end) => file.endsWith(end));
    const listed = [...run.operands, ...readSpecs(settings)];
    return (listed.length > 0 || /\bspec["']?:/.test(settings) ? listed : ["test"]).some((operand) => {
      const below = pathBelow(run.cwd, operand, file);
      return below ? hasExtension && (isRecursive || !below.includes("/")) : namesFile(run.cwd, operand, file);
    });
  },
  selectsName(run, { names }) {
    const title = names.join(" ");
    const isInverted = hasOption(run, "--invert", "-i");
    const patterns = listOptionValues(run, "--grep", "-g");
    // mocha reads `/a/i` as a pattern with flags.
    if (patterns.some((pattern) => pattern.startsWith("/"))) return false;
    return [
      ...patterns.map((pattern) => matchesPattern(pattern, title)),
      ...listOptionValues(run, "--fgrep", "-f").map((text) => title.includes(text)),
    ].every((matches) => matches !== isInverted);
  },
  readResults: (output) =>
    readOutline(output, (text) => {
      const { mark = "", name } = TEST.exec(text)?.groups ?? {};
      if (!name) return undefined;
      return { name, status: mark === "-" ? "skipped" : mark.endsWith(")") ? "failed" : "passed" };
    }),
  hasPassingSummary: (output) => SUMMARY.test(output) && !FAILURE.test(output),
  narrow(run, tests) {
    const settings = readSettings(run);
    // Operands are added to the files that the settings list, and an option replaces the settings' own.
    const listsFiles = /\bspec["']?:/.test(settings) || hasOption(run, "--config");
    return {
      operands: listsFiles ? undefined : listTestFiles(run, tests),
      filters: /\b(?:f?grep|invert)["']?:/.test(settings) ? undefined : filterByName("--grep", tests),
    };
  },
};

/** mocha matches `--ignore` against a path as it was written, so it would run `./a.js` despite `--ignore a.js`. */
function mayBeIgnored(run: TestRun, file: string): boolean {
  const patterns = listOptionValues(run, "--ignore", "--exclude");
  return patterns.some((pattern) => /[[(!]|\{(?![\w,-]+\})/.test(pattern) || namesFile(run.cwd, pattern, file));
}

/** mocha's settings as text. They are not parsed, since some of these files are programs. */
function readSettings({ cwd }: TestRun): string {
  const inManifest = /"mocha":\s*\{[^}]*/.exec(readSmallFile(join(cwd, "package.json")))?.[0];
  return [inManifest, ...SETTINGS_FILES.map((name) => readSmallFile(join(cwd, name)))].join("\n");
}

function readSpecs(settings: string): string[] {
  const value = /\bspec["']?:\s*(\[[^\]]*\]|(?:- .*\s*)+|.*)/.exec(settings)?.[1] ?? "";
  return value.match(/(?:[\w./*?-]|\{[\w.,-]+\}){2,}/g) ?? [];
}
