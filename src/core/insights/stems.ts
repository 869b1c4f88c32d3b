const ENDING = /(?<=^[a-z]{3,})(?:ies|ied|y|ing|ed|es|e|(?<!s)s)$/;

/** Enough for `property` to find `properties`. Memory's index holds these, so a change here needs it made again. */
export function stemOf(word: string): string {
  return word.replace(ENDING, "");
}
