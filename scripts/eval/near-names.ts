// npx tsx scripts/eval/near-names.ts [--misspellings FILE] SOURCE…
// FILE has lines of `wrong->right`, as codespell's dictionary.txt does. Each SOURCE is a JavaScript or Python file.

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { loadSpelling } from "../../src/analysis/spelling/spelling.ts";
import { splitWords } from "../../src/analysis/spelling/vocabulary.ts";
import { formatTable } from "../../src/cli/terminal.ts";
import { findNearest } from "../../src/core/text/nearest.ts";

type Pair = [written: string, existing: string];

const NOT_CODE =
  /"""[\s\S]*?"""|'''[\s\S]*?'''|\/\*[\s\S]*?\*\/|`[^`]*`|"(?:\\.|[^"\n\\])*"|'(?:\\.|[^'\n\\])*'|\/\/.*|#.*/g;
const NAMES_IN_FILE = 400;
const SEEDED_SLIPS = 5_000;
const KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];

const { values, positionals } = parseArgs({ options: { misspellings: { type: "string" } }, allowPositionals: true });
const spelling = await loadSpelling([]);
const files = positionals.map(readNames);
const names = [...new Set(files.flat())].filter(({ length }) => length > 3);
const coexisting = [...new Map(files.flatMap(findNearPairs).map((pair) => [pair.join(), pair])).values()];
let seed = 2;

console.log(
  formatTable([
    score("near names in one file", coexisting),
    score("the same, less case and plurals", coexisting.filter(differsInWords)),
    ...(values.misspellings ? [score("misspellings", readMisspellings(values.misspellings))] : []),
    score("seeded slips", Array.from({ length: SEEDED_SLIPS }, () => mistype(pick(names) ?? "")).flat()),
  ]),
);

function score(set: string, pairs: Pair[]): Record<string, string | number> {
  const found = pairs.map(([written, existing]) => spelling.findNear(written, [existing])?.difference);
  const share = (...wanted: string[]): string =>
    `${((100 * found.filter((each) => each && wanted.includes(each)).length) / pairs.length).toFixed(1)}%`;
  return {
    set,
    pairs: pairs.length,
    "near by distance": share("slip", "doubtful", "different"),
    slip: share("slip"),
    doubtful: share("doubtful"),
  };
}

function readNames(path: string): string[] {
  const code = readFileSync(path, "utf8").replace(NOT_CODE, " ");
  return [...new Set(code.match(/(?<![\w\\])[A-Za-z_]\w{2,}/g))].slice(0, NAMES_IN_FILE);
}

function findNearPairs(inFile: string[]): Pair[] {
  return inFile.flatMap((name): Pair[] => {
    const other = findNearest(name, inFile);
    return other ? [[name, other]] : [];
  });
}

function differsInWords(pair: Pair): boolean {
  const singular = (word: string): string => word.replace(/ies$/, "y").replace(/e?s$|e$/, "");
  const joined = pair.map((name) => splitWords(name).join(""));
  const singulars = pair.map((name) => splitWords(name).map(singular).join(""));
  return joined[0] !== joined[1] && singulars[0] !== singulars[1];
}

function readMisspellings(path: string): Pair[] {
  const lines = readFileSync(path, "utf8").matchAll(/^([a-z]+)->([a-z]+)$/gm);
  return [...lines].map(([, wrong = "", right = ""]) => [wrong, right]);
}

/** A letter dropped, doubled, swapped with the next, or with a neighbouring key in its place or after it. */
function mistype(name: string): Pair[] {
  const at = pick([...name.matchAll(/[a-z]/gi)])?.index ?? 0;
  const [before, letter, after] = [name.slice(0, at), name.charAt(at), name.slice(at + 1)];
  const key = pickNeighbour(letter.toLowerCase());
  const near = letter === letter.toLowerCase() ? key : key.toUpperCase();
  const swapped = after.charAt(0) + letter + after.slice(1);
  const typed = before + pick([after, letter + letter + after, swapped, near + after, letter + near + after]);
  return typed === name ? [] : [[typed, name]];
}

function pickNeighbour(letter: string): string {
  const row = KEYBOARD.findIndex((keys) => keys.includes(letter));
  const [above = "", own = "", below = ""] = [-1, 0, 1].map((step) => KEYBOARD[row + step]);
  const at = own.indexOf(letter);
  return pick([own[at - 1], own[at + 1], above[at], above[at + 1], below[at - 1], below[at]].filter(Boolean)) ?? "";
}

function pick<T>(items: T[]): T | undefined {
  seed = (seed * 48_271) % 2_147_483_647;
  return items[seed % items.length];
}
