// npm run bench -- recognition
//
// Times recognition with redaction, as the best of several runs. The targets are 0.3 ms for 2 KB and 30 ms for 256 KB.

import { cpus } from "node:os";
import { formatTable } from "../../src/cli/terminal.ts";
import { recognise } from "../../src/core/errors/recognise.ts";
import { normalisedText } from "../eval/baselines.ts";
import { corpusFiles, loadCases } from "../eval/corpus.ts";
import { IS_TINY, median } from "./figures.ts";

const KB = 1024;
const LIMIT = IS_TINY ? 8 * KB : 256 * KB;
const cases = corpusFiles().flatMap(loadCases);

/** The best of several runs, which is the one least disturbed by the rest of the machine. */
function time(work: () => unknown, runs: number): number {
  let best = Number.POSITIVE_INFINITY;
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

/** As a string that arrived over the network is: flat, not a rope. */
const fill = (unit: string, size: number): string =>
  Buffer.from(unit.repeat(Math.ceil(size / unit.length)).slice(0, size)).toString();

/** Texts made to be slow: a fragment that some rule reacts to, repeated as lines, along lines, and as one line. */
function hostileUnits(): string[] {
  const fragments = [
    ..."a 1 \t ( [ { < : . - _ / \\ \" ' @ # = é 漢".split(" "),
    " ",
    ...[
      "a:1 ",
      "a.js:1 ",
      "/a/b ",
      "a.",
      "at a ",
      "Error: ",
      "error: ",
      "Caused by: ",
      "0x1f ",
      "1.1.",
      "\x1b[1m",
      "\\n",
      "a@b.",
    ],
    ...[
      "password=",
      "pwd=Zq9 ",
      "token: '",
      "password ",
      "key ",
      "://a:",
      "Bearer ",
      "curl ",
      "mysql ",
      "login(",
      "eyJaaaaaaaaa",
      "cookie: a=",
    ],
  ];
  const shapes = fragments.flatMap((fragment) => [
    fragment,
    `${fragment}\n`,
    `${fill(fragment, 990)}\n`,
    `Error: ${fill(fragment, 990)}\n`,
  ]);
  // One line of each tool's real output, over and over, makes every format open and then find nothing to read.
  const firstOfEachFamily = new Map(cases.toReversed().map(({ family, text }) => [family, text]));
  const lines = [...firstOfEachFamily.values()].flatMap((text) => text.split("\n").filter(Boolean).slice(0, 3));
  return [...shapes, ...new Set(lines.map((line) => `${line}\n`))];
}

const traces = cases.map(({ text }) => text).filter(({ length }) => length > 1.5 * KB && length < 2.5 * KB);
const logs = cases.filter(({ failures }) => failures).map(({ text }) => text);
for (const { text } of IS_TINY ? [] : cases) time(() => recognise(text), 3);

const hostile = hostileUnits()
  .slice(0, IS_TINY ? 10 : undefined)
  .map((unit) => ({ unit, ms: time(() => recognise(fill(unit, LIMIT / 8)), 2) }))
  .sort((a, b) => b.ms - a.ms);
const worst = hostile
  .slice(0, 40)
  .map(({ unit }) => ({ unit, text: fill(unit, LIMIT) }))
  .map((each) => ({ ...each, ms: time(() => recognise(each.text), 4) }))
  .sort((a, b) => b.ms - a.ms);

function row(name: string, texts: string[], runs: number): Record<string, string> {
  const ms = median(texts.map((text) => time(() => recognise(text), runs)));
  const baseline = median(texts.map((text) => time(() => normalisedText(text), runs)));
  const size = median(texts.map(({ length }) => length));
  return {
    text: name,
    ms: ms.toFixed(2),
    "µs a KB": ((1000 * ms * KB) / size).toFixed(0),
    "times a regex normaliser": (ms / baseline).toFixed(1),
  };
}

const slowest = worst[0]?.unit ?? "";
console.log(`${cpus()[0]?.model}, Node ${process.versions.node}\n`);
console.log(
  formatTable([
    row(`2 KB trace, median of ${traces.length}`, traces, 20),
    row(
      "256 KB log",
      logs.map((log) => fill(log, LIMIT)),
      5,
    ),
    row(`256 KB hostile, median of ${hostile.length}`, [fill(hostile[hostile.length >> 1]?.unit ?? "", LIMIT)], 5),
    ...[LIMIT / 4, LIMIT, 16 * LIMIT].map((size) =>
      row(`${size / KB} KB of the most hostile`, [fill(slowest, size)], 3),
    ),
  ]),
);
if (process.argv.includes("--worst"))
  for (const { unit, ms } of worst) console.log(ms.toFixed(0), JSON.stringify(unit.slice(0, 90)), unit.length);
