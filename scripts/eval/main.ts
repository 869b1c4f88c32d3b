// npm run eval -- recognition [--misses] FILE.jsonl…

import { basename } from "node:path";
import { parseArgs } from "node:util";
import { formatTable } from "../../src/cli/terminal.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { redact } from "../../src/core/redaction/redact.ts";
import { cases as secretCases } from "../../test/fixtures/corpus/secrets.mjs";
import { firstErrorLine, normalisedText } from "./baselines.ts";
import { type Case, corpusFiles, HELD_OUT, loadCases } from "./corpus.ts";
import { scoreLocations, scorePairs, share, signatureOf, type Tally } from "./score.ts";
import { HELD_OUT_RUNS, KINDS, loadRuns, type Outcome, scoreVariants, TUNED_RUNS } from "./variants.ts";

const SECRET_SEEDS = 50;

const { values, positionals } = parseArgs({ options: { misses: { type: "boolean" } }, allowPositionals: true });
const sets = (positionals.length > 0 ? positionals : corpusFiles()).map((path) => ({
  name: basename(path, ".jsonl"),
  cases: loadCases(path),
}));
const all = sets.flatMap(({ cases }) => cases);

const right = ({ total, wrong }: Tally<unknown>): string => share(total - wrong.length, total);

function row(name: string, cases: Case[], sign = signatureOf): Record<string, string | number> {
  const { sameBug, lookAlike } = scorePairs(cases, sign);
  return {
    set: name,
    cases: cases.length,
    "same bug, same signature": right(sameBug),
    "look-alikes merged": share(lookAlike.wrong.length, lookAlike.total),
    "first location right": sign === signatureOf ? right(scoreLocations(cases)) : "-",
  };
}

const withBaselines = (name: string, cases: Case[]) => [
  row(name, cases),
  row("  baseline: normalised text", cases, normalisedText),
  row("  baseline: first error line", cases, firstErrorLine),
];

console.log(
  formatTable([
    ...(sets.length > 1 ? sets.map(({ name, cases }) => row(name, cases)) : []),
    ...(positionals.length > 0
      ? withBaselines("all", all)
      : [...withBaselines("all of the above, tuned on", all), ...withBaselines("held out", loadCases(HELD_OUT))]),
  ]),
);

function variantRow(name: string, outcomes: readonly Outcome[]): Record<string, string | number> {
  const among = (some: readonly Outcome[], test: (outcome: Outcome) => boolean): string =>
    share(some.filter(test).length, some.length);
  const distinct = outcomes.filter(({ isIndistinct }) => !isIndistinct);
  return {
    "variants of a test": name,
    "same error": among(outcomes, ({ answer }) => answer === "same"),
    "same or similar": among(outcomes, ({ answer }) => answer !== "none"),
    "taken for the other bug": among(distinct, ({ mistakenFor }) => mistakenFor.includes("base")),
    "for any variant of it": among(distinct, ({ mistakenFor }) => mistakenFor.length > 0),
    "bugs print alike": outcomes.length - distinct.length,
  };
}

if (positionals.length === 0) {
  const rows = Object.entries({ "tuned on": TUNED_RUNS, "held out": HELD_OUT_RUNS }).flatMap(([name, path]) => {
    const outcomes = scoreVariants(loadRuns(path));
    const ofKind = (kind: Outcome["kind"]): Outcome[] => outcomes.filter((each) => each.kind === kind);
    return [variantRow(name, outcomes), ...KINDS.map((kind) => variantRow(`  ${kind}`, ofKind(kind)))];
  });
  console.log(`\n${formatTable(rows)}`);
}

const planted = Array.from({ length: SECRET_SEEDS }, (_, seed) => secretCases(seed + 1)).flat();
const [secrets, lookAlikes] = [planted.filter(({ secret }) => secret), planted.filter(({ keep }) => keep)];
const survived = secrets.filter(({ text, secret }) => redact(text).includes(secret)).length;
const lost = lookAlikes.filter(({ text, keep }) => !redact(text).includes(keep)).length;
console.log(
  `\nPlanted secrets that survived: ${survived}/${secrets.length}. Look-alikes lost: ${lost}/${lookAlikes.length}.`,
);

if (values.misses) {
  const errorOf = ({ text }: Case) => recognise(text).errors[0];
  const counted = (each: Case): string =>
    `  ${each.id}: ${errorOf(each)
      .parts.flatMap(({ counted, name, value }) => (counted ? `${name}=${JSON.stringify(value)}` : []))
      .join(" ")}`;
  const { sameBug, lookAlike } = scorePairs(all);
  for (const [label, { wrong }] of [
    ["SPLIT", sameBug],
    ["MERGED", lookAlike],
  ] as const) {
    const firstOfEach = new Map(wrong.toReversed().map((pair) => [pair.map(({ group }) => group).join(), pair]));
    for (const pair of firstOfEach.values()) console.log(`\n${label}\n${pair.map(counted).join("\n")}`);
  }
  for (const each of scoreLocations(all).wrong) {
    const [found] = errorOf(each).locations;
    console.log(`MISPLACED ${each.id}: wanted ${each.file}:${each.line}, found ${found?.file}:${found?.line}`);
  }
}
