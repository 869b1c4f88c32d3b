import { removeParameters } from "../../core/errors/formats/jvm/junit.ts";
import {
  findJvmClass,
  findPythonFile,
  namePythonTest,
  nameScriptTest,
  SCRIPT_FILE,
} from "../../core/errors/reports/junit.ts";
import type { TestCase } from "../../core/errors/reports/junit-parser.ts";
import { splitTestName, type TestIdentity, testsAgree } from "../../core/errors/test-failure.ts";

/** A file that holds tests, unlike a `conftest.py` or a helper, which may be all that a failure's stack shows. */
const HOLDS_TESTS = /(?:^|\/)test_[^/]*\.py$|_test\.py$|\.(?:test|spec)\.\w+$/;
const DOTTED_NAME = /^[\p{L}\p{N}_.$-]+$/u;

/** Finds which of some tests passed, without remembering any other. */
export class Passes {
  readonly #byLastWord = new Map<string, TestIdentity[]>();
  /** Several cases can be one test, as the rows of a JUnit table are. It passed if they all did. */
  readonly #hasPassed = new Map<TestIdentity, boolean>();

  constructor(wanted: readonly TestIdentity[]) {
    for (const test of wanted.filter(({ names }) => names.length > 0)) {
      const word = findLastWord(test.names);
      if (!this.#byLastWord.get(word)?.push(test)) this.#byLastWord.set(word, [test]);
    }
  }

  add(testCase: TestCase): void {
    if (this.#byLastWord.size === 0) return;
    for (const names of [...new Set(listNames(testCase))].map(splitTestName)) {
      for (const test of this.#byLastWord.get(findLastWord(names)) ?? []) {
        const files = test.files.some((file) => HOLDS_TESTS.test(file)) ? listFiles(testCase) : [];
        if (!testsAgree(test, { names, files })) continue;
        this.#hasPassed.set(test, testCase.outcome === "passed" && this.#hasPassed.get(test) !== false);
      }
    }
  }

  list(): TestIdentity[] {
    return [...this.#hasPassed].flatMap(([test, hasPassed]) => (hasPassed ? test : []));
  }
}

/**
 * What the console may call a case, since a pass does not show which runner wrote it. Its suites are listed too:
 * Vitest and Surefire report a failed `beforeAll` under the suite's name, and list no such case once it passes.
 */
function listNames(testCase: TestCase): string[] {
  const { classname, name } = testCase;
  const title = nameScriptTest(testCase);
  if (SCRIPT_FILE.test(classname)) return title.split(" > ").map((_, at, all) => all.slice(0, at + 1).join(" > "));
  if (!DOTTED_NAME.test(classname)) return [title];
  const owners = findJvmClass(testCase).split(/[.$]/);
  const suite = classname.split(".").slice(-2).join(".");
  return [title, namePythonTest(testCase), `${owners.at(-1)}.${removeParameters(name)}`, suite];
}

function listFiles(testCase: TestCase): string[] {
  const { classname, file } = testCase;
  if (SCRIPT_FILE.test(classname)) return [classname.replaceAll("\\", "/")];
  const module = findPythonFile(testCase);
  if (HOLDS_TESTS.test(module)) return [module];
  return file ? [file.replaceAll("\\", "/")] : [];
}

function findLastWord(names: readonly string[]): string {
  return names.at(-1)?.split(" ").at(-1) ?? "";
}
