import { distance } from "fastest-levenshtein";
import { findNearest } from "../../core/text/nearest.ts";
import { compareNames, type Difference, pickWorst } from "./compare.ts";
import { type English, splitWords, Vocabulary } from "./vocabulary.ts";

/** A name that does not exist, beside one that does. */
export interface NearName {
  written: string;
  existing: string;
  difference: Difference;
}

/** Distinguishes a typo from a different name, using English, programmers' jargon and the project's own words. */
export class Spelling {
  readonly #english: English;
  readonly #projectNames: string[][];

  constructor(english: English, projectNames: string[]) {
    this.#english = english;
    this.#projectNames = [...new Set(projectNames)].map(splitWords);
  }

  compare(written: string, existing: string): NearName {
    const vocabulary = this.#vocabularyBeside(written, existing);
    return { written, existing, difference: compareNames(written, existing, vocabulary) };
  }

  /** The one candidate that is nearest, whether or not it is a slip. */
  findNear(written: string, candidates: (string | undefined)[]): NearName | undefined {
    const names = candidates.filter((each) => each !== undefined);
    const existing = findNearest(written, names);
    return existing === undefined ? undefined : this.compare(written, existing);
  }

  /** A file may be in quite another folder than was thought, but `v1/users` is not `v2/users`. */
  comparePaths(written: string, existing: string): NearName {
    const [typed = [], meant = []] = [written, existing].map((path) =>
      path
        .split("/")
        .filter((name) => /[^.]/.test(name))
        .reverse(),
    );
    const differences = typed.flatMap((name, height) => {
      const other = meant[height] ?? name;
      const isElsewhere = height > 0 && distance(name, other) > Math.max(2, name.length / 3);
      return name === other || isElsewhere ? [] : this.compare(name, other).difference;
    });
    return { written, existing, difference: pickWorst(differences) };
  }

  /** The project's vocabulary without the two names being compared, since either may contain the typo. */
  #vocabularyBeside(...names: string[]): Vocabulary {
    const own = names.map((name) => splitWords(name).join());
    const words = this.#projectNames.filter((each) => !own.includes(each.join()));
    return new Vocabulary(this.#english, new Set(words.flat()));
  }
}

/** The word list is parsed by the first diagnosis that may need it, and not when the Worker starts. */
export async function loadSpelling(projectNames: string[]): Promise<Spelling> {
  const { ENGLISH } = await import("./english.ts");
  return new Spelling(ENGLISH, projectNames);
}
