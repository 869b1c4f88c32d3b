import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { recognise } from "../../../src/core/errors/recognise.ts";
import type { Authored, CommandRow, FixRow, StoredSession } from "../../../src/core/journal/rows.ts";
import { splitWords } from "../../../src/core/search/words.ts";
import { REPOSITORY } from "../../../test/support/cli.ts";

const FOLDER = join(REPOSITORY, "test/fixtures/corpus");
const Sample = z.object({ text: z.string(), language: z.string().nullish(), toolchain: z.string().nullish() });

const AREAS = "billing cart checkout search profile upload invoice report login export inbox catalog".split(" ");
const PARTS = "worker handler client parser queue cache router scheduler importer migration".split(" ");
const SYLLABLES = "ka lo mi ra ven tor su bel dan fi gor hal ix jun ple qua".split(" ");
const FIXES = [
  "Guarded the missing value in",
  "Pinned the dependency of",
  "Corrected the path in",
  "Retried the call in",
];

/** How many of the first sessions, and of the last, hold a real line unchanged. */
export const PLANTED = 50;

export interface RealError {
  line: string;
  trace: string;
  language: string | null;
  toolchain: string | null;
}

export interface Made {
  session: StoredSession;
  fix: Authored<FixRow>;
  command: Authored<CommandRow>;
}

/** The same number for the same seed, well mixed. */
function random(seed: number, below: number): number {
  const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
  return (Math.imul(mixed ^ (mixed >>> 12), 0x297a2d39) >>> 8) % below;
}

function pick<T>(list: T[], seed: number): T {
  const item = list[random(seed, list.length)];
  if (item === undefined) throw new Error("The list is empty.");
  return item;
}

const nameOf = (seed: number): string => [1, 2, 3, 4].map((at) => pick(SYLLABLES, seed * 5 + at)).join("");

/** The corpus's errors, one for each distinct headline of four words or more, shuffled. */
export function realErrors(): RealError[] {
  const errors = new Map<string, RealError>();
  for (const file of readdirSync(FOLDER).filter((name) => name.endsWith(".jsonl"))) {
    for (const row of readFileSync(join(FOLDER, file), "utf8").split("\n").filter(Boolean)) {
      const { text, language = null, toolchain = null } = Sample.parse(JSON.parse(row));
      const { redacted, errors: found } = recognise(text);
      const line = found[0].headline;
      const words = splitWords(line).filter((word) => !/^\d+$/.test(word));
      const trace = redacted.slice(0, 800).toWellFormed();
      if (words.length >= 4) errors.set(words.sort().join(), { line, trace, language, toolchain });
    }
  }
  return [...errors.values()]
    .map((error, at) => ({ error, key: random(at + 1, 1e6) }))
    .sort((a, b) => a.key - b.key)
    .map(({ error }) => error);
}

export const withOtherNumbers = (text: string, seed: number): string =>
  text.replace(/\b\d+\b/g, (_, at: number) => String(random(seed + at, 900) + 1));

/** Another bug of the same kind: other numbers, and another name in its quotes or after it. */
function varied(line: string, seed: number): string {
  const renamed = line.replace(/(?<=['"`])\w+(?=['"`])/, nameOf(seed));
  return withOtherNumbers(renamed === line ? `${line} in ${nameOf(seed)}` : renamed, seed);
}

/** Session `at` of `size`, with one fix and one command. */
export function make(errors: RealError[], at: number, size: number): Made {
  const planted = at < PLANTED ? errors[at] : at >= size - PLANTED ? errors[at - size + 2 * PLANTED] : undefined;
  const { line, trace, language, toolchain } = planted ?? pick(errors, at * 11);
  const [area, part] = [pick(AREAS, at * 13), pick(PARTS, at * 17)];
  const id = `${random(at * 3, 1e7).toString(16)}-${at}`;
  const [time, worked, author] = [1.7e12 + at * 60_000, at % 3 > 0, "bench@example.com"];
  const message = planted ? line : varied(line, at);
  const entry = { id, session_id: id, author };
  return {
    session: {
      id,
      author,
      project_id: "prj_bench",
      signature: null,
      chain: null,
      title: `${area} ${part}: ${message.split(" ").slice(0, 6).join(" ")}`.slice(0, 200).toWellFormed(),
      description: `Seen in the ${area} ${part} after deploy ${random(at * 19, 5_000)}.`,
      error_message: message,
      error_type: /\b\w+(?:Error|Exception)\b/.exec(line)?.[0] ?? null,
      stack_trace: withOtherNumbers(trace, at),
      environment: null,
      language,
      framework: toolchain,
      tags: [area],
      status: worked ? "resolved" : "open",
      created_at: time,
      updated_at: time,
      closed_at: worked ? time : null,
    },
    fix: {
      ...entry,
      description: `${pick(FIXES, at * 23)} ${nameOf(at + size)}`,
      code_snippet: null,
      notes: null,
      worked,
      created_at: time,
    },
    command: { ...entry, command: `make test-${area}`, output: message, exit_code: 1, ran_at: time },
  };
}

/** Queries by kind, made from the planted lines. */
export function keywordQueries(errors: RealError[]): Record<string, string[]> {
  const lines = errors.slice(0, PLANTED).map(({ line }) => line);
  const longest = lines.flatMap((line) => {
    const [first, second] = (line.match(/\b[A-Za-z]{4,}\b/g) ?? []).sort((a, b) => b.length - a.length);
    return first && second ? [[first.toLowerCase(), second.toLowerCase()] as const] : [];
  });
  return {
    "one word": longest.map(([word]) => word),
    "two words": longest.map((words) => words.join(" ")),
    "a common word": [...AREAS, ...PARTS, "error", "cannot", "failed", "not"],
    "start of a word": longest.map(([word]) => word.slice(0, -2)),
    "with punctuation": lines.flatMap((line) => /\S*\w[./-]\w\S*/.exec(line)?.[0] ?? []),
    "a typo": longest.map(([word]) => word.slice(0, 2) + word.slice(3)),
  };
}
