import { type AST, parseRegExpLiteral } from "@eslint-community/regexpp";

const MAX_VARIANTS = 12;
/** A clue this long is rare enough, and a longer one is no better. */
export const CLUE_LENGTH = 8;
/** Stands in a clue for the start or the end of the line. */
export const EDGE = "\n";

/** What is known of the text that a part of a pattern matches. */
interface Known {
  /** It is one of these. */
  exactly?: string[];
  /** It holds one of these. */
  holds: string[];
}

const ANYTHING: Known = { holds: [""] };
const NOTHING: Known = { exactly: [""], holds: [""] };

/**
 * Literals of which any line that a pattern matches must hold one. In them `0` stands for any digit.
 * The empty string among them means that nothing can be told.
 */
export function cluesOf(pattern: RegExp): string[] {
  if (pattern.ignoreCase) return ANYTHING.holds;
  const { holds } = either(parseRegExpLiteral(pattern).pattern.alternatives);
  // A pattern may assert one edge twice.
  return holds.map((clue) => clue.replace(/\n+/g, EDGE));
}

function either(alternatives: AST.Alternative[]): Known {
  const all = alternatives.map(({ elements }) => sequence(elements));
  const exactly = all.flatMap((known) => known.exactly ?? []);
  const isExact = all.every((known) => known.exactly) && exactly.length <= MAX_VARIANTS;
  return { exactly: isExact ? exactly : undefined, holds: all.flatMap(({ holds }) => holds) };
}

/** Adjoining exact parts grow into runs, and the most telling run or part stands for the whole. */
function sequence(elements: AST.Element[]): Known {
  let best = [""];
  let run = [""];
  let isExact = true;
  const consider = (clues: string[]): void => {
    if (worth(clues) > worth(best)) best = clues;
  };

  for (const element of elements) {
    const isRepeated = element.type === "Quantifier" && element.min > 0;
    const { exactly, holds } = known(isRepeated ? element.element : element);
    const joins = exactly !== undefined && run.length * exactly.length <= MAX_VARIANTS;
    if (joins) run = run.flatMap((start) => exactly.map((rest) => start + rest));
    consider(run);
    consider(holds);
    if (joins && !isRepeated) continue;
    // What follows a repetition adjoins its last round.
    run = exactly ?? [""];
    isExact = false;
  }
  return { exactly: isExact ? run : undefined, holds: best };
}

function known(element: AST.Element): Known {
  switch (element.type) {
    case "Character":
      return exact([literal(element)]);
    case "CharacterSet":
      return element.kind === "digit" && !element.negate ? exact(["0"]) : ANYTHING;
    case "CharacterClass": {
      const characters = element.elements.flatMap((each) => (each.type === "Character" ? [literal(each)] : []));
      const isPlain = !element.negate && characters.length === element.elements.length && characters.length <= 3;
      return isPlain ? exact(characters) : ANYTHING;
    }
    case "Group":
    case "CapturingGroup":
      return either(element.alternatives);
    case "Quantifier": {
      const { exactly } = element.max === 1 ? known(element.element) : ANYTHING;
      return exactly ? { exactly: ["", ...exactly], holds: [""] } : ANYTHING;
    }
    case "Assertion":
      if (element.kind === "start" || element.kind === "end") return exact([EDGE]);
      return "alternatives" in element && !element.negate
        ? { ...NOTHING, holds: either(element.alternatives).holds }
        : NOTHING;
    default:
      return ANYTHING;
  }
}

function exact(strings: string[]): Known {
  return { exactly: strings, holds: strings };
}

function literal({ value }: AST.Character): string {
  return String.fromCodePoint(value);
}

/** A set of clues is as good as its commonest. */
function worth(clues: string[]): number {
  let least = Number.POSITIVE_INFINITY;
  for (const clue of clues) least = Math.min(least, rarity(clue));
  return least - clues.length / 1000;
}

function rarity(clue: string): number {
  let sum = 0;
  for (const character of clue.slice(0, CLUE_LENGTH)) sum += character === " " || character === EDGE ? 0.4 : 1;
  return sum;
}
