import type { WatchedError } from "../../../client/memory.ts";
import { CI_LIMITS, type CiOutcome } from "../../../core/ci/report.ts";
import { type Recognition, recognise } from "../../../core/errors/recognise.ts";
import { ignoreFailure } from "../../../core/failure.ts";
import type { Root } from "../../../relay/root.ts";
import type { Command } from "../../../relay/run/command.ts";
import { findPassedTests } from "../../../relay/runners/failed-tests.ts";
import { readReports } from "../../junit/read-reports.ts";

/** A command that has ended. */
export interface EndedRun {
  root: Root;
  command: Command;
  /** Globs of the JUnit reports that it wrote. */
  junit: string[];
  exitCode: number;
  output: string;
  startedAt: number;
}

interface ReadOutcome {
  outcome: CiOutcome;
  /** Of each text among the outcome's failures. */
  recognitions: Recognition[];
  notes: string[];
}

/** What a run failed with, and what became of the `watched` errors: by its JUnit reports, or else by its output. */
export async function readOutcome(ended: EndedRun, watched: WatchedError[]): Promise<ReadOutcome> {
  const { command, junit: globs, exitCode, output, startedAt } = ended;
  const named = watched.flatMap(({ signature, test }) => (test?.names.length ? { signature, test } : []));
  const reports = await readReports({ globs, root: command.cwd, startedAt, failing: named.map(({ test }) => test) });
  const { files, counts, problems } = reports;

  // A run that fails where no test does, as in a crash or a build, says why only in its output.
  const isInOutput = exitCode !== 0 && reports.failures.length === 0 && output.trim() !== "";
  const read = [
    ...(isInOutput ? [{ text: output, isWhole: true, wasRetried: false }] : []),
    ...reports.failures.map(({ text }) => ({ text, isWhole: false, wasRetried: false })),
    ...reports.flaky.map(({ text }) => ({ text, isWhole: false, wasRetried: true })),
  ]
    .slice(0, CI_LIMITS.failures)
    .map(({ text, ...rest }) => ({ ...rest, recognition: recognise(text) }));
  const failures = read.map(({ recognition: { redacted, errors }, isWhole, wasRetried }) => {
    return { text: isWhole ? redacted : errors[0].excerpt, wasRetried };
  });

  const hasPassed = new Set(reports.passed);
  const passed = named.flatMap(({ signature, test }) => (hasPassed.has(test) ? signature : []));
  const outcome: CiOutcome = {
    // A command may be set to exit with 0 though tests fail.
    isGreen: exitCode === 0 && counts.failed === 0,
    failures,
    passed: files > 0 ? passed : await findPassesInOutput(ended, watched),
    skipped: files > 0 ? named.flatMap(({ signature, test }) => (hasPassed.has(test) ? [] : signature)) : [],
    testCount: files > 0 && !isInOutput ? counts.passed + counts.failed + counts.flaky : undefined,
  };
  const isCut = counts.failed + counts.flaky > CI_LIMITS.failures;
  const cut = `${counts.failed + counts.flaky} tests failed, and only the first ${CI_LIMITS.failures} are recorded.`;
  return {
    outcome,
    recognitions: read.map(({ recognition }) => recognition),
    notes: [...problems, ...(isCut ? [cut] : [])],
  };
}

async function findPassesInOutput({ root, command, output }: EndedRun, watched: WatchedError[]): Promise<string[]> {
  const known = watched.flatMap(({ signature, text }) => (text ? { signature, error: recognise(text).errors[0] } : []));
  const errors = known.map(({ error }) => error);
  const passed = await findPassedTests(root, { command, errors }, { command, output }).catch(ignoreFailure);
  return known.flatMap(({ signature, error }) => (passed?.includes(error) ? signature : []));
}
