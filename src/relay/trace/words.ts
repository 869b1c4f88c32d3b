const PART = /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu;
const FILLER = new Set(
  `a an the is it its in of to be for and or not with when if else should test tests spec assert expect equal equals
  strict deep ok const let var function return def self this new true false null none undefined async await js ts py
  index src lib that on as by from does do error assertion expected received but got`.split(/\s+/),
);

/** The words in names and prose, in lower case and without common endings: `parseHeaders` gives `pars` and `header`. */
export function listWords(text: string): Set<string> {
  const words = (text.match(PART) ?? []).map((word) => word.toLowerCase());
  const kept = words.filter((word) => word.length > 1 && !FILLER.has(word));
  return new Set(kept.map((word) => word.replace(/(?<=\w{3})(?:ing|ation|ate[sd]?|ion|ies|e[sdr]?|y|(?<!s)s)$/, "")));
}

/** Weighs a word by how few of some texts have it, from 0 for one that all have to 1 for one that a single text has. */
export function weighByRarity(texts: Set<string>[]): (word: string) => number {
  const counts = new Map<string, number>();
  for (const words of texts) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return (word) => Math.log((texts.length + 2) / ((counts.get(word) ?? 0) + 1)) / Math.log(texts.length + 2);
}
