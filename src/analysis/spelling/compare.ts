import { JARGON, splitWords, stripPrefixes, type Vocabulary } from "./vocabulary.ts";

/**
 * How a missing name differs from an existing one. `slip` is a typo. `doubtful` could equally be a typo or something
 * that was never written, as with `item` and `items`.
 */
export type Difference = "slip" | "doubtful" | "different";

const MAX_NAME_CHARS = 200;
const MAX_WORD_CHARS = 30;
/** A short unknown word is likely to be an abbreviation, so the shorter it is, the stricter the test for a typo. */
const SHORT = 3;
const LONG = 6;
const LONG_FORMS = new Map(Object.entries({ htm: "html", jpg: "jpeg", yml: "yaml" }));

const KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
const SOUND_ALIKE = ["aeiouy", "csz", "ck"];
const LETTERS = [...KEYBOARD.join("")];

/** How one word was typed for another. */
interface Keystroke {
  kind: "swapped" | "doubled" | "undoubled" | "dropped" | "added" | "replaced";
  place: "first" | "inside" | "last";
  /** The wrong letter's key touches that of the right letter, or of one beside it. */
  isAdjacent: boolean;
  soundsAlike: boolean;
}

export function pickWorst(differences: Difference[]): Difference {
  return (["different", "doubtful"] as const).find((each) => differences.includes(each)) ?? "slip";
}

/** Decides whether `written` is a typo of `existing`. Every suggestion of a similar name relies on this. */
export function compareNames(written: string, existing: string, vocabulary: Vocabulary): Difference {
  if (Math.max(written.length, existing.length) > MAX_NAME_CHARS) return "different";
  if (written.match(/\d+/g)?.join("") !== existing.match(/\d+/g)?.join("")) return "different";
  const [typed, meant] = [splitWords(written), splitWords(existing)];
  if (typed.join("") === meant.join("")) return "slip";

  while (typed.length > 0 && typed[0] === meant[0]) for (const words of [typed, meant]) words.shift();
  while (typed.length > 0 && typed.at(-1) === meant.at(-1)) for (const words of [typed, meant]) words.pop();
  // A word was added or left out, unless it is only a capital struck twice.
  if (typed.length === 0 || meant.length === 0)
    return written.replace(/(?<=[a-z])([A-Z])\1(?=[a-z])/, "$1") === existing ? "slip" : "different";

  if (typed.length + meant.length > 2 && findKeystroke(typed.join(""), meant.join(""))) {
    // The slip took a separator or a capital with it, as in `getUserame`.
    const areKnown = (words: string[]): boolean => words.every((word) => vocabulary.has(word));
    return areKnown(typed) ? "different" : compareWords(typed.join(""), meant.join(""), vocabulary, areKnown(meant));
  }
  if (typed.length !== meant.length) return "different";
  return pickWorst(typed.map((word, at) => compareWords(word, meant[at] ?? "", vocabulary)));
}

function compareWords(
  typed: string,
  meant: string,
  vocabulary: Vocabulary,
  isMeantKnown = vocabulary.has(meant),
): Difference {
  if (standardise(typed) === standardise(meant)) return "slip";
  if (isPlural(typed, meant) || isPlural(meant, typed)) return "doubtful";
  if (typed.length > MAX_WORD_CHARS) return "different";
  if (!vocabulary.has(typed)) return isSlip(typed, meant, isMeantKnown, vocabulary) ? "slip" : "different";
  // An uncommon word that is a common one with two letters swapped is more likely a typo than a choice.
  if (findKeystroke(typed, meant)?.kind === "swapped" && !vocabulary.isCommon(typed) && vocabulary.isCommon(meant))
    return "slip";
  // The slip may be in the declaration.
  const isDeclaredWrong = !isMeantKnown && meant.length >= LONG && isSlip(meant, typed, false, vocabulary);
  return isDeclaredWrong ? "doubtful" : "different";
}

/** That `typed` is in no list does not make it a slip: it may be a coinage, an abbreviation or another language. */
function isSlip(typed: string, meant: string, isMeantKnown: boolean, vocabulary: Vocabulary): boolean {
  const keystroke = findKeystroke(typed, meant);
  const length = Math.max(typed.length, meant.length);
  if (length < SHORT) return false;
  if (keystroke?.kind === "swapped" || keystroke?.kind === "doubled" || keystroke?.kind === "undoubled")
    return isMeantKnown || length > SHORT;
  // Suffixes that sound the same, such as -er and -or, mean the same.
  const isSameSound = keystroke?.soundsAlike && keystroke.place === "inside";
  if (!isSameSound && changesAffix(typed, meant, vocabulary)) return false;
  if (!keystroke) return isMeantKnown && isTwoSlips(typed, meant, vocabulary);

  const { kind, place, isAdjacent, soundsAlike } = keystroke;
  const isCoined = vocabulary.isCoined(typed);
  if (!isMeantKnown) {
    if (isCoined || length < LONG - 1) return false;
    // A letter at either end is how `lstrip` differs from `rstrip`, and `execve` from `execv`.
    if (place === "first" || (place === "last" && kind === "added")) return false;
    return kind === "dropped" || isAdjacent || soundsAlike;
  }
  if (kind === "dropped") return true;
  if (vocabulary.isCompound(typed, SHORT + 1)) return false;
  if (kind === "added" && place === "first") return isAdjacent && length > LONG;
  if (isAdjacent) return true;
  if (soundsAlike) return length > SHORT;
  return length >= LONG && place !== "first" && !isCoined;
}

/** `dehydrate` and `rehydrate` are a key apart, and `encoder` is a key from `encode`. */
function changesAffix(typed: string, meant: string, vocabulary: Vocabulary): boolean {
  const listStems = (word: string): string[] => [...stripPrefixes(word), ...vocabulary.findStems(word)];
  const stems = [meant, ...listStems(meant)];
  return listStems(typed).some((stem) => stems.includes(stem));
}

/** Whether two keystrokes separate them and no word is nearer: `reactivte` is a typo, but not of `deactivate`. */
function isTwoSlips(typed: string, meant: string, vocabulary: Vocabulary): boolean {
  if (meant.length <= LONG || typed.slice(0, 2) !== meant.slice(0, 2) || vocabulary.isCoined(typed)) return false;
  const variants = listVariants(typed);
  return variants.some((each) => findKeystroke(each, meant)) && !variants.some((each) => vocabulary.has(each));
}

function isPlural(word: string, singular: string): boolean {
  // `https` is no plural, and nor is the `ms` of `delayMs`.
  if (singular.length < 2 || JARGON.has(word)) return false;
  const endings = /(?:[sxzo]|[cs]h)$/.test(singular) ? ["s", "es"] : ["s"];
  return endings.some((ending) => word === singular + ending) || word === singular.replace(/y$/, "ies");
}

/** One spelling for a word that has two, such as `colour` or `yml`. */
function standardise(word: string): string {
  return (LONG_FORMS.get(word) ?? word)
    .replace(/(?<=.{3})our/, "or")
    .replace(/(?<=.{3}[iy])s(?=e[drs]?$|ing|ation)/, "z")
    .replace(/(?<=.{3}e)ll(?=ed|ing)/, "l")
    .replace(/(?<=.{2}t)re(?=s?$)/, "er");
}

/** Undefined unless a single keystroke tells the two apart. */
function findKeystroke(typed: string, meant: string): Keystroke | undefined {
  let at = 0;
  while (at < typed.length && typed[at] === meant[at]) at++;
  const [wrong, right] = [typed.charAt(at), meant.charAt(at)];
  const agreeAfter = (inTyped: number, inMeant: number): boolean =>
    typed.slice(at + inTyped) === meant.slice(at + inMeant);
  const place = at === 0 ? "first" : at === Math.max(typed.length, meant.length) - 1 ? "last" : "inside";
  const keystroke = (kind: Keystroke["kind"], isAdjacent = false, soundsAlike = false): Keystroke => ({
    kind,
    place,
    isAdjacent,
    soundsAlike,
  });

  if (typed === meant) return undefined;
  if (agreeAfter(1, 0)) {
    if (wrong === typed[at - 1]) return keystroke("doubled");
    return keystroke("added", areAdjacent(wrong, typed.charAt(at - 1)) || areAdjacent(wrong, right));
  }
  if (agreeAfter(0, 1)) return keystroke(right === meant[at - 1] ? "undoubled" : "dropped");
  if (agreeAfter(1, 1)) {
    const soundsAlike = SOUND_ALIKE.some((letters) => letters.includes(wrong) && letters.includes(right));
    return keystroke("replaced", areAdjacent(wrong, right), soundsAlike);
  }
  return wrong === meant[at + 1] && right === typed[at + 1] && agreeAfter(2, 2) ? keystroke("swapped") : undefined;
}

/** Every string that is one keystroke from this word. */
function listVariants(word: string): string[] {
  return [...word, ""].flatMap((letter, at) => {
    const [before, after] = [word.slice(0, at), word.slice(at + 1)];
    return [
      before + after,
      before + after.charAt(0) + letter + after.slice(1),
      ...LETTERS.flatMap((other) => [before + other + after, before + other + letter + after]),
    ];
  });
}

function areAdjacent(a: string, b: string): boolean {
  const [first, second] = [a, b].map((letter) => {
    const row = KEYBOARD.findIndex((keys) => letter !== "" && keys.includes(letter));
    // Each row starts half a key to the right of the one above.
    return row < 0 ? undefined : { row, column: (KEYBOARD[row]?.indexOf(letter) ?? 0) + row / 2 };
  });
  if (!first || !second) return false;
  return Math.abs(first.row - second.row) <= 1 && Math.abs(first.column - second.column) <= 1;
}
