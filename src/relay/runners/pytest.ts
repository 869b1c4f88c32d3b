import { basename, dirname, join, resolve } from "node:path";
import { hasOption, listOptionValues } from "./arguments.ts";
import { findUpwards, listOperands, namesFile, pathBelow, readSmallFile, relativePath } from "./paths.ts";
import { areIdentifiers, dropParameters, PYTHON } from "./python.ts";
import { COUNT, matchGroups, type Runner, TEXT, type Test, type TestResult, type TestRun } from "./runner.ts";

const STATUS = "(?<status>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)";
const ID = String.raw`(?<file>[^\s:]+\.py)::(?<name>[\w:]+(?:\[.*?\])?)`;
const VERBOSE = new RegExp(`^${ID} ${STATUS}`, "gm");
const LISTED = new RegExp(String.raw`^(?:\[gw\d+\] \[ *\d+%\] )?${STATUS} ${ID}(?= - | ?$)`, "gm");
/** Padding before the percentage shows that the file's marks do not go on in the next line. */
const PROGRESS = /^(?<file>\S+\.py) (?<marks>\.+|s+) {2,}\[ *\d+%\]$/gm;
const SUMMARY =
  /^(?:=+ )?\d+ passed(?:, \d+ (?:skipped|deselected|xfailed|xpassed|warnings?|subtests passed))* in [\d.]+s/m;
const FAILURE =
  /^(?:(?:FAILED|ERROR) \S+\.py|(?:=+ )?(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+s|!+ .*(?:Interrupt|Exit))/m;
const DISCOVERED = /^(?!(?:.*\/)?(?:\.[^/]*|build|dist|venv|node_modules)\/)(?:.*\/)?(?:test_[^/]*|[^/]*_test)\.py$/;

export const pytest: Runner = {
  name: "pytest",
  ...PYTHON,
  countOwnWords: ([program]) => (program === "pytest" || program === "py.test" ? 1 : undefined),
  options: {
    neutral: `-q --quiet -v --verbose -x --exitfirst -s -l --showlocals -r= --tb= --color= --no-header --no-summary
      --capture= --maxfail= --durations= --disable-warnings --junitxml= --junit-xml= -n= --ff --failed-first --no-cov
      --cov? --cov-report= --cov-fail-under= --cov-branch --strict-markers --show-capture=`,
    name: "-k=",
    filter: "-m= --deselect= --ignore= --ignore-glob=",
    varying: "--lf --last-failed --sw --stepwise --testmon --picked --splits= --group=",
    condition: "-W= -c= -o= -p= --timeout= --reruns= --runxfail",
    noVerdict: "--collect-only --co --setup-only --setup-plan --snapshot-update",
    unclear: "--pyargs --rootdir=",
  },
  selection: {
    switches: `-q --quiet -v --verbose -x --exitfirst -s -l --showlocals --no-header --no-summary --full-trace
      --disable-warnings --lf --last-failed --ff --failed-first --no-cov`,
    values: {
      "-k -m --deselect": TEXT,
      "-r": /^[fEsxXpPaAwN]+$/,
      "--tb": ["auto", "long", "short", "line", "native", "no"],
      "--color": ["yes", "no", "auto"],
      "--capture": ["fd", "sys", "no", "tee-sys"],
      "--show-capture": ["no", "stdout", "stderr", "log", "all"],
      "--maxfail --durations": COUNT,
    },
    argumentsVariable: "PYTEST_ADDOPTS",
    joinsShortOptions: true,
    readOperand(operand) {
      const [path = "", id] = operand.split(/::(.*)/s);
      return { path, names: id ? splitId(id) : [] };
    },
  },
  readDefaultArgs: (cwd) => readSetting(cwd, "addopts").words,
  selectsFile: (run, file) => listPaths(run).some((operand) => takesFile(run, operand, file)),
  selectsName: (run, test) =>
    listOptionValues(run, "-k").every((expression) => matchesKeywords(expression, test)) &&
    (!run.operands.some((operand) => operand.includes("::")) ||
      run.operands.some((operand) => takesTest(run, operand, test))),
  readResults(output, run) {
    const lines = [...matchGroups(output, VERBOSE), ...matchGroups(output, LISTED)];
    const tests: TestResult[] = lines.map(({ status, file = "", name = "" }) => ({
      status: status === "PASSED" ? "passed" : status === "FAILED" || status === "ERROR" ? "failed" : "skipped",
      file: resolve(run.cwd, file),
      names: splitId(name),
    }));
    const isWhole = /^collected \d+ items?$/m.test(output) && !run.options.some(({ kind }) => kind === "varying");
    const files = matchGroups(output, PROGRESS).flatMap(({ file = "", marks = "" }): TestResult[] => {
      const status = marks.startsWith("s") ? "skipped" : "passed";
      return status === "skipped" || isWhole ? [{ status, file: resolve(run.cwd, file), names: [] }] : [];
    });
    return [...tests, ...files];
  },
  hasPassingSummary: (output) => SUMMARY.test(output) && !FAILURE.test(output),
  narrow(run, tests) {
    // Parameters are left out, since their ids can differ from run to run. That could widen a choice among them.
    if (run.operands.some((operand) => operand.includes("["))) return {};
    const ids = tests.map((test) => ({ ...test, names: test.names.map(dropParameters) }));
    if (!ids.every((id) => areIdentifiers(id.names) && listPaths(run).some((path) => takesTest(run, path, id))))
      return {};
    return {
      operands: listOperands(ids, (file, { names }) => [relativePath(run.cwd, file), ...names].join("::")),
      settings: hasOption(run, "--cov") ? ["--no-cov"] : [],
    };
  },
};

function splitId(id: string): string[] {
  const bare = dropParameters(id);
  const names = bare.split("::");
  return names.with(-1, `${names.at(-1)}${id.slice(bare.length)}`);
}

function takesFile(run: TestRun, operand: string, file: string): boolean {
  const { cwd } = run;
  const [path = ""] = operand.split("::");
  const below = pathBelow(cwd, path, file);
  if (!below) return namesFile(cwd, path, file);
  const patterns = listOptionValues(run, "--ignore", "--ignore-glob");
  const isIgnored = patterns.some((pattern) => isIgnoredBy(cwd, pattern, file));
  return DISCOVERED.test(below) && !isIgnored && !isLeftOutOfSearch(cwd, file);
}

function takesTest(run: TestRun, operand: string, { file, names }: Test): boolean {
  const id = /::(.*)/s.exec(operand)?.[1];
  const isNamed = (name: string, at: number): boolean => name === names[at] || name === dropParameters(names[at] ?? "");
  return file !== undefined && takesFile(run, operand, file) && (id === undefined || splitId(id).every(isNamed));
}

/** Evaluates a `-k` expression. False for any with `not`, since words also match markers, which reports do not show. */
function matchesKeywords(expression: string, { file = "", names }: Test): boolean {
  if (/\bnot\b|[()]/.test(expression)) return false;
  const keywords = [basename(file), ...names].map((name) => name.toLowerCase());
  const matches = (word: string): boolean => keywords.some((keyword) => keyword.includes(word.trim().toLowerCase()));
  return expression.split(" or ").some((all) => all.split(" and ").every(matches));
}

/** With no operand, pytest searches `testpaths` when it starts in the folder of its settings. */
function listPaths(run: TestRun): string[] {
  if (run.operands.length > 0) return run.operands;
  const { folder, words } = readSetting(run.cwd, "testpaths");
  return folder === run.cwd && words.length > 0 ? words : ["."];
}

const SETTINGS_FILES = ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"',[\]])+/g;
const IGNORE_LIST = /\bcollect_ignore\w* *(?:\+?= *\[[^\]]*\]|\.\w+\([^)]*\))/g;

/** The words of one of pytest's settings, from INI or TOML, and the folder of the file that holds them. */
function readSetting(cwd: string, name: string): { folder?: string; words: string[] } {
  const [nearest] = SETTINGS_FILES.flatMap((file) => findUpwards(cwd, file) ?? [])
    .map((file) => ({ file, text: /^\[(?:tool[.:])?pytest[\s\S]*/m.exec(readSmallFile(file))?.[0] }))
    .filter(({ text }) => text)
    .toSorted((a, b) => dirname(b.file).length - dirname(a.file).length);
  if (!nearest?.text) return { words: [] };
  const setting = new RegExp(String.raw`^${name} *= *(\[[^\]]*\]|"""[^]*?"""|.*(?:\n[ \t]+\S.*)*)`, "m");
  const value = setting.exec(nearest.text)?.[1]?.replace(/(?:^|\s)#.*/g, "") ?? "";
  const isToml = nearest.file.endsWith(".toml");
  const line = isToml ? value.replace(/^("""|["'])(.*)\1\s*$/s, "$2").replaceAll('\\"', '"') : value;
  return { folder: dirname(nearest.file), words: line.match(WORD)?.map(unquote) ?? [] };
}

/** Whether the project's settings keep pytest from collecting this file. It would still run if it were named. */
function isLeftOutOfSearch(cwd: string, file: string): boolean {
  const skippedFolders = readSetting(cwd, "norecursedirs").words;
  for (let folder = dirname(file); pathBelow(dirname(cwd), ".", folder); folder = dirname(folder)) {
    const lists = readSmallFile(join(folder, "conftest.py")).match(IGNORE_LIST)?.join(" ") ?? "";
    const ignored = lists.match(/"[^"]*"|'[^']*'/g)?.map(unquote) ?? [];
    if ([...ignored, ...skippedFolders].some((pattern) => isIgnoredBy(folder, pattern, file))) return true;
  }
  return false;
}

/** In pytest's patterns `*` also matches slashes. It becomes `***`, since `**` before a slash means whole folders. */
function isIgnoredBy(cwd: string, pattern: string, file: string): boolean {
  const glob = pattern.replace(/\*+/g, "***").replace(/\/$/, "");
  return namesFile(cwd, glob, file) || namesFile(cwd, `${glob}/**`, file);
}

function unquote(word: string): string {
  return word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
}
