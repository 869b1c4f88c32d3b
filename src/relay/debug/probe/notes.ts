import { join } from "node:path";
import { quote } from "../../../core/debug/quote.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { FileFinder } from "../../files/file-finder.ts";
import { relativeInside } from "../../root.ts";
import { describeConditionErrors, describeMove, explainUnsupported } from "../breakpoint.ts";
import { VisibleFiles } from "../visible-files.ts";
import type { FailureException, PrimaryFailure } from "./failure-exception.ts";
import type { FinishedRun } from "./report.ts";

const NOTES = 5;
const NOTE_CHARS = 400;

const SOUGHT = 6;
const OFFERED = 2;

/** Notes for a report, on what its values alone do not show. */
export async function listNotes(
  run: FinishedRun,
  primary: PrimaryFailure,
  chosen: FailureException | undefined,
  hasFailed: boolean,
): Promise<string[]> {
  const { findings, probes, outcome } = run;
  const unsupported = chosen ? undefined : explainUnsupported(primary.language);
  const unread = hasFailed && !unsupported ? await findUnreadPlaces(run, chosen) : [];
  const onProbes = probes.flatMap((probe) => {
    const { breakpoint } = probe;
    const at = `${breakpoint.spec.label}:${breakpoint.spec.line}`;
    const errors = breakpoint.hits > 0 && describeConditionErrors(breakpoint);
    const capAt = findings.capped.get(probe);
    const cap = findings.hasTests
      ? `After ${capAt} hits of ${at}, only each test's first were watched. Run one test to see its later ones.`
      : `${at} was not watched after ${capAt} hits. A condition can pick out later ones.`;
    const [lead] = findings.rankHits(probe, primary.test);
    const isMissed = lead && primary.test && lead.test !== primary.test;
    return [
      describeMove(breakpoint),
      errors && `${at}: ${errors}`,
      capAt !== undefined && cap,
      isMissed && `No hit of ${at} was seen in the failing test.${lead.test ? "" : " Those with no test may be its."}`,
    ];
  });
  return [
    probes.length === 0 && unsupported,
    chosen?.isGuess && "The output does not name this exception. It is the last that was thrown, and was caught.",
    unread.length > 0 &&
      `The trace also names ${unread.join(" and ")}, where no values could be read. Put a probe there.`,
    outcome.status === "timed_out" && "It was still running at timeoutMs, and was killed.",
    ...onProbes,
    ...[...findings.notes].slice(0, NOTES).map((note) => quote(note, NOTE_CHARS)),
  ].filter((note) => typeof note === "string");
}

/**
 * Lines of own code in a printed stack trace for which no values were read. A function waiting at an `await` has no
 * frame to read, and an error that is passed to a callback is never thrown there.
 */
async function findUnreadPlaces(run: FinishedRun, chosen: FailureException | undefined): Promise<string[]> {
  const { root, command, output, findings, probes } = run;
  // With a known exception, only the `at async` lines of its trace add anything. The others may be in generated code.
  const printed = chosen?.exception.frames.length && !chosen.isGuess ? keepAsyncFrames(output.whole) : output.whole;
  if (!printed.trim()) return [];
  const probed = probes.map(({ breakpoint: { spec } }) => ({ path: spec.label, line: spec.line }));
  const known = [...findings.throws.flatMap(({ frames }) => frames), ...probed];

  const finder = new FileFinder(root, relativeInside(root.path, command.cwd) ?? "");
  const files = new VisibleFiles(root);
  const places = new Set<string>();
  for (const { line, ...spelling } of recognise(printed).errors[0].locations.slice(0, SOUGHT)) {
    const { path } = (await finder.find(spelling).catch(() => undefined)) ?? {};
    const isKnown = known.some((frame) => frame.path === path && frame.line === line);
    if (path && !isKnown && (await files.find(join(root.path, path)))) places.add(`${path}:${line}`);
  }
  return [...places].slice(0, OFFERED);
}

function keepAsyncFrames(printed: string): string {
  const frames = printed.split("\n").filter((line) => /^\s+at async /.test(line));
  return frames.length > 0 ? ["Error", ...frames].join("\n") : "";
}
