import { JARGON } from "./jargon.ts";

/** Programmers coin words freely with these, as in `unwatch` and `resizable`, so no list has them all. */
const PREFIXES = "a anti auto co de dis en ex in inter mis multi non out over post pre re sub super un under up".split(
  " ",
);
const SUFFIXES = "able ed ee er ify ing ion ize less or".split(" ");
const SHORTEST_STEM = 3;

/** The words of a name, in lower case: `parseHTTPBody2` has parse, http, body and 2. */
export function splitWords(name: string): string[] {
  const words = name.match(/\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}|\d+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

/** What follows each prefix that a word starts with. */
export function stripPrefixes(word: string): string[] {
  return PREFIXES.filter((prefix) => word.startsWith(prefix))
    .map((prefix) => word.slice(prefix.length))
    .filter((rest) => rest.length >= SHORTEST_STEM);
}

export interface English {
  common: ReadonlySet<string>;
  uncommon: ReadonlySet<string>;
}

/** The words that somebody may have meant to write. */
export class Vocabulary {
  readonly #lists: ReadonlySet<string>[];
  readonly #uncommon: ReadonlySet<string>;

  constructor(english: English, projectWords: ReadonlySet<string>) {
    this.#lists = [english.common, JARGON, projectWords];
    this.#uncommon = english.uncommon;
  }

  has(word: string): boolean {
    return this.isCommon(word) || this.#uncommon.has(word);
  }

  isCommon(word: string): boolean {
    return this.#lists.some((list) => list.has(word)) || (word.endsWith("s") && JARGON.has(word.slice(0, -1)));
  }

  /** The known words that this one adds a prefix or a suffix to. */
  findStems(word: string): string[] {
    const singular = word.replace(/(?<!s)s$/, "");
    return [
      ...stripPrefixes(word),
      ...SUFFIXES.filter((suffix) => singular.endsWith(suffix))
        .map((suffix) => singular.slice(0, -suffix.length))
        .flatMap((stem) => [stem, `${stem}e`]),
    ].filter((stem) => stem.length >= SHORTEST_STEM && this.has(stem));
  }

  /** Two known words run together, neither shorter than `shortest`. */
  isCompound(word: string, shortest = SHORTEST_STEM): boolean {
    return [...word].some((_, at) =>
      [word.slice(0, at), word.slice(at)].every((part) => part.length >= shortest && this.has(part)),
    );
  }

  /** Made of known words, whether or not it is one itself. */
  isCoined(word: string): boolean {
    return this.findStems(word).length > 0 || this.isCompound(word);
  }
}
