// npm run eval -- logs [--misses] FILE.jsonl[.br]…
//
// Each line is {id, repo, text, marked}, where `marked` is the part that explains the failure. The cause counts as
// picked when the primary error's message, test or place is in that part. Two logs of a repository are a repeat when
// their marked parts differ only in numbers, and different failures when those share under half of their words. Where
// logs have a `failure` label, that decides instead. A weak signature matches nothing. Scores recognition on CI logs in
// which somebody has marked the part that explains the failure.

import { basename } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { formatTable } from "../../src/cli/terminal.ts";
import { type RecognisedError, recognise } from "../../src/core/errors/recognise.ts";
import { isWeak } from "../../src/core/errors/signature/sign.ts";
import { readJsonLines } from "./corpus.ts";
import { share } from "./score.ts";

const Log = z.object({
  id: z.string(),
  repo: z.string().optional(),
  text: z.string(),
  marked: z.string(),
  /** A label that the logs of one failure share, or null to leave a log out of the pairs. Without it, `marked` decides. */
  failure: z.string().nullish(),
});
type Log = z.infer<typeof Log>;
type Scored = Log & { error: RecognisedError };

/** Marking cut through some colour codes. */
const COLOUR = /(?:\^\[)?\[[0-9;?]*[mKGJ](?![a-z]{9})/g;
const SAYS_NOTHING =
  /Process completed with exit code|^The command .* (?:exited with|failed and exited)|\*\*\* \[.*\] Error \d|ELIFECYCLE|Command failed with exit code|Test failed\. +See above/i;
const MIN_MATCH = 8;

const { values, positionals } = parseArgs({ options: { misses: { type: "boolean" } }, allowPositionals: true });
console.log(formatTable(positionals.map(scoreFile)));

function scoreFile(path: string): Record<string, string | number> {
  const logs = readJsonLines(Log, path).map((log): Scored => ({ ...log, error: recognise(log.text).errors[0] }));
  const paired = logs.filter(({ repo, failure }) => repo !== undefined && failure !== null);
  const pairs = paired.flatMap((a, index) =>
    paired.slice(index + 1).flatMap((b) => (a.repo === b.repo ? [{ a, b }] : [])),
  );
  const matches = ({ a, b }: { a: Scored; b: Scored }): boolean =>
    a.error.signature === b.error.signature && !isWeak(a.error.signature);
  const repeats = pairs.filter(({ a, b }) => isRepeat(a, b));
  const different = pairs.filter(({ a, b }) => isDifferent(a, b));
  if (values.misses) {
    for (const log of logs.filter((each) => !isCause(each))) console.log(`NOT THE CAUSE ${describe(log)}`);
    for (const { a, b } of repeats.filter((pair) => !matches(pair)))
      console.log(`SPLIT ${describe(a)}\n  ${describe(b)}`);
    for (const { a, b } of different.filter(matches)) console.log(`MERGED ${describe(a)}\n  ${describe(b)}`);
  }
  return {
    set: basename(path),
    logs: logs.length,
    "cause picked": shareTrue(logs.map(isCause)),
    "repeats found": shareTrue(repeats.map(matches)),
    "different failures merged": shareTrue(different.map(matches)),
  };
}

function describe({ id, error }: Scored): string {
  return `${id}${isWeak(error.signature) ? " (weak)" : ""}: ${error.headline}`;
}

/** One of the error's first lines, its test's name or its place is in the marked text. */
function isCause({ error, marked }: Scored): boolean {
  const chunk = squash(marked);
  const lines = [error, ...error.causes].flatMap(({ message }) => message.split("\n", 3)).map(squash);
  const test = squash(error.testName?.split(/ > |::| › /).at(-1) ?? "");
  const [place] = error.locations;
  const isMarked = (part: string): boolean => part.length >= MIN_MATCH && chunk.includes(part);
  return (
    !SAYS_NOTHING.test(error.headline) &&
    (lines.some((line) => isMarked(line.slice(0, 50)) || isMarked(line.slice(-40))) ||
      lines.some((line) => chunk.length >= 12 && line.includes(chunk)) ||
      isMarked(test.slice(-40)) ||
      (place?.line !== undefined && chunk.includes(squash(`${basename(place.file)}${place.line}`))))
  );
}

function isRepeat(a: Log, b: Log): boolean {
  if (a.failure) return a.failure === b.failure;
  return squash(a.marked).replace(/\d/g, "") === squash(b.marked).replace(/\d/g, "");
}

/** The marked texts share under half of their words. */
function isDifferent(a: Log, b: Log): boolean {
  if (a.failure) return a.failure !== b.failure;
  const [first, second] = [wordsIn(a.marked), wordsIn(b.marked)];
  const shared = [...first].filter((word) => second.has(word)).length;
  return !isRepeat(a, b) && shared < Math.max(1, first.size + second.size - shared) / 2;
}

function plain(text: string): string {
  return stripVTControlCharacters(text).replace(COLOUR, "").toLowerCase();
}

function squash(text: string): string {
  return plain(text).replace(/[^a-z0-9]/g, "");
}

function wordsIn(text: string): Set<string> {
  return new Set(plain(text).match(/[a-z_]{3,}/g));
}

function shareTrue(results: boolean[]): string {
  return share(results.filter(Boolean).length, results.length);
}
