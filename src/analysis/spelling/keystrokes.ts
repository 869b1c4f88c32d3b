const KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
const SOUND_ALIKE = ["aeiouy", "csz", "ck"];
const LETTERS = [...KEYBOARD.join("")];

/** How one word was typed for another. */
export interface Keystroke {
  kind: "swapped" | "doubled" | "undoubled" | "dropped" | "added" | "replaced";
  place: "first" | "inside" | "last";
  /** The wrong letter's key touches that of the right letter, or of one beside it. */
  isAdjacent: boolean;
  soundsAlike: boolean;
}

/** Undefined unless a single keystroke tells the two apart. */
export function findKeystroke(typed: string, meant: string): Keystroke | undefined {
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
export function listVariants(word: string): string[] {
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
