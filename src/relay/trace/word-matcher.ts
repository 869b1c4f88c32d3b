import { baseName } from "../../core/text/posix-path.ts";
import type { Candidate, Evidence } from "./ranking.ts";
import type { Func } from "./record.ts";

const BODY_LINES = 600;
const MESSAGE_CHARS = 300;
const PART = /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu;
const ENDING = /(?<=\w{3})(?:ing|ation|ate[sd]?|ion|ies|e[sdr]?|y|(?<!s)s)$/;
const FILLER = new Set(
  `a an the is it its in of to be for and or not with when if else should test tests spec assert expect equal equals
  strict deep ok const let var function return def self this new true false null none undefined async await js ts py
  index src lib that on as by from does do error assertion expected received but got`.split(/\s+/),
);

/** Words by their stems: `parseHeaders` gives `parse` under `pars`, and `headers` under `header`. */
type Words = Map<string, string>;
type Weigh = (stem: string) => number;

/** Compares the words of a failure with those of each function. A word counts for more the fewer functions have it. */
export class WordMatcher {
  readonly #title: Words;
  readonly #message: Words;
  readonly #testFile: Words;
  readonly #testPath: Words;
  readonly #bodies: Map<Func, Words>;
  readonly #inCode: Weigh;
  readonly #inTitles: Weigh;
  readonly #inPaths: Weigh;
  readonly #nearestPath: number;

  constructor({ run, sources, recording }: Evidence, candidates: Candidate[]) {
    const readBody = ({ path, line, endLine }: Func): string =>
      (sources.readLines(path) ?? []).slice(line - 1, Math.min(endLine, line + BODY_LINES)).join("\n");
    this.#title = listWords(run.unit.name ?? "");
    this.#message = listWords(run.error?.message.slice(0, MESSAGE_CHARS) ?? "");
    this.#testFile = listWords(baseName(run.unit.file ?? run.failed?.path ?? ""));
    this.#testPath = listWords(run.failed?.path ?? "");
    this.#bodies = new Map(candidates.map(({ func }) => [func, listWords(readBody(func))]));
    this.#inCode = weighByRarity([...this.#bodies.values()]);
    this.#inTitles = weighByRarity(recording.passed.map(({ name }) => listWords(name)));
    this.#inPaths = weighByRarity(candidates.map(({ func }) => listWords(func.path)));
    this.#nearestPath = candidates.reduce((most, { func }) => Math.max(most, this.#sumPath(func)), 0.3);
  }

  /** How much of the test's name is in the function's code. Long functions match more by chance, so count for less. */
  matchBody(func: Func): number {
    const body = this.#readBody(func);
    return (3 * sum(this.#title, body, this.#inBoth)) / Math.sqrt(body.size + 4);
  }

  /** How much of the test's name is in the function's name. */
  matchName({ name }: Func): number {
    return Math.min(sum(listWords(name), this.#title, this.#inBoth), 1);
  }

  /** How much of the error's message is in the function's code. */
  matchMessage(func: Func): number {
    return Math.log1p(sum(this.#message, this.#readBody(func), (stem) => this.#inCode(stem) ** 2));
  }

  /** How much of the name of the function's file is in that of the test's. */
  matchFile({ path }: Func): number {
    const words = listWords(baseName(path));
    return sum(words, this.#testFile, () => 1) / Math.max(words.size, 1);
  }

  /** How alike their whole paths are, where the most alike has 1. */
  matchPath(func: Func): number {
    return this.#sumPath(func) / this.#nearestPath;
  }

  countTitleWords(text: string): number {
    return sum(listWords(text), this.#title, () => 1);
  }

  /** The words of the test's name that the function has too, the rarest first. */
  listShared(func: Func): string[] {
    const [body, name] = [this.#readBody(func), listWords(func.name)];
    const shared = [...this.#title].filter(([stem]) => body.has(stem) || name.has(stem));
    return shared.sort(([a], [b]) => this.#inBoth(b) - this.#inBoth(a)).map(([, word]) => word);
  }

  /** A word that the passing tests' names have too does not tell this test from them. */
  readonly #inBoth: Weigh = (stem) => this.#inCode(stem) * this.#inTitles(stem);

  #readBody(func: Func): Words {
    return this.#bodies.get(func) ?? new Map();
  }

  #sumPath({ path }: Func): number {
    return sum(listWords(path), this.#testPath, this.#inPaths);
  }
}

function listWords(text: string): Words {
  const words = [...new Set(text.match(PART))].map((word) => word.toLowerCase());
  return new Map(
    words.filter((word) => word.length > 1 && !FILLER.has(word)).map((word) => [word.replace(ENDING, ""), word]),
  );
}

function sum(words: Words, among: Words, weigh: Weigh): number {
  return [...words.keys()].reduce((total, stem) => total + (among.has(stem) ? weigh(stem) : 0), 0);
}

/** Near 0 for a word that all of the texts have, and 1 for one that none has. */
function weighByRarity(texts: Words[]): Weigh {
  const counts = new Map<string, number>();
  for (const words of texts) for (const stem of words.keys()) counts.set(stem, (counts.get(stem) ?? 0) + 1);
  return (stem) => Math.log((texts.length + 2) / ((counts.get(stem) ?? 0) + 1)) / Math.log(texts.length + 2);
}
