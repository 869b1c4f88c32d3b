import { dirname } from "node:path";
import { isGoParent, isJavaScript, isJestRepeat } from "../../core/errors/reports/junit.ts";
import type { TestCase } from "../../core/errors/reports/junit-parser.ts";

export const MAX_FAILURES = 100;
/** pytest lists a test twice when its teardown fails too. */
const MAX_CASES_OF_A_TEST = 2;

export type Counts = Record<TestCase["outcome"], number>;

export interface FailedCase {
  testCase: TestCase;
  /** The report's path. */
  report: string;
}

/**
 * Counts a run's cases and keeps its first failures. A test that fails and is then listed as passing is flaky. The
 * other order shows nothing, since pytest-rerunfailures lists each failed attempt but the last as a pass.
 */
export class Outcomes {
  readonly counts: Counts = { passed: 0, failed: 0, flaky: 0, skipped: 0 };
  readonly #kept = { failed: new Map<string, FailedCase[]>(), flaky: new Map<string, FailedCase[]>() };
  #lastFailed: { key: string; testCase: TestCase } | undefined;

  add(testCase: TestCase, report: string): void {
    const { suite, file, classname, name, outcome } = testCase;
    // Packages of one repository can have tests of the same name, and their reports are in different folders.
    const key = [dirname(report), suite, file, classname, name].join("\n");
    if (this.#kept.flaky.has(key) || isJestRepeat(testCase)) return;
    const earlier = this.#kept.failed.get(key);
    if (outcome === "failed") this.#addFailure(key, { testCase, report });
    else if (outcome === "flaky") this.#keep("flaky", key, [{ testCase, report }]);
    else if (outcome === "passed" && earlier?.every((failed) => mayBeRetried(failed, report))) {
      this.#forgetFailure(key);
      this.#keep("flaky", key, earlier);
    } else this.counts[outcome]++;
  }

  list(outcome: "failed" | "flaky"): FailedCase[] {
    return [...this.#kept[outcome].values()].flat();
  }

  #addFailure(key: string, failed: FailedCase): void {
    const { testCase, report } = failed;
    const last = this.#lastFailed;
    if (last && isGoParent(testCase, last.testCase)) return;
    if (last && isGoParent(last.testCase, testCase)) this.#forgetFailure(last.key);
    this.#lastFailed = { key, testCase };
    const earlier = this.#kept.failed.get(key);
    if (!earlier) this.#keep("failed", key, [failed]);
    else if (!earlier.every((each) => mayBeRetried(each, report)))
      this.#keep("failed", `${key}\n${this.counts.failed}`, [failed]);
    else if (earlier.length < MAX_CASES_OF_A_TEST) earlier.push(failed);
  }

  #keep(outcome: "failed" | "flaky", key: string, cases: FailedCase[]): void {
    this.counts[outcome]++;
    if (this.#kept[outcome].size < MAX_FAILURES) this.#kept[outcome].set(key, cases);
  }

  #forgetFailure(key: string): void {
    this.#kept.failed.delete(key);
    this.counts.failed--;
  }
}

/** JavaScript's runners list a test once however often it ran, so two cases of one name in a report are two tests. */
function mayBeRetried(failed: FailedCase, report: string): boolean {
  return failed.report !== report || !isJavaScript(failed.testCase);
}
