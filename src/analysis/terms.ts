import { INQUIRY_ITEMS } from "../core/protocol/evidence.ts";
import type { DebugRequest } from "./request.ts";

const READ_CHARS = 2_000;

/** Most distinctive first: quoted text, file names, routes, tags, CSS classes, and names that are plainly code. */
const CODE_LIKE = [
  /(?<=^|[\s(])["'`“‘]([^"'`”’\n]{3,60})["'`”’]/g,
  /\b([\w-]{2,60}\.[a-z]{1,5})\b/g,
  /(?<=^|\s)(\/[a-z][\w/-]{1,60})/g,
  /<([A-Za-z][\w-]{1,40})/g,
  /(?<=^|\s)[.#]([a-z][\w-]{2,40})/gi,
  /\b([a-z]+[A-Z]\w{1,60}|[A-Z][a-z]+[A-Z]\w{1,60}|[A-Za-z]+[_-][A-Za-z][\w-]{1,60})\b/g,
];

const COMMON = new Set(
  `about actual after again all also always and any are because been before being broken bug but can cannot click could
  does doesn don each error every expected fail failed fails for found from get gets got happen happens has have instead
  into isn its just line longer more never not nothing now once one only out over page return returns same should show
  shows some still than that the their them then there this too under use user value was what when where which while will
  with work working works would wrong you`.split(/\s+/),
);

/** The words by which the code that an error or a description is about can be found. */
export function listSearchTerms({ testName, chain }: DebugRequest): string[] {
  const text = chain
    .map(({ message }) => message)
    .join("\n")
    .slice(0, READ_CHARS);
  const code = CODE_LIKE.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, term]) => term ?? []));
  const words = text.toLowerCase().match(/\b[a-z]+\b/g) ?? [];
  const isDistinctive = (word = ""): boolean => word.length > 2 && word.length < 30 && !COMMON.has(word);
  const pairs = words.flatMap((word, index) =>
    isDistinctive(word) && isDistinctive(words[index + 1]) ? `${word} ${words[index + 1]}` : [],
  );
  const stems = words.filter(isDistinctive).map((word) => word.replace(/(?<=\w{3}[^s])s$/, ""));

  const test = testName
    ?.split(/::| [>›] |\./)
    .at(-1)
    ?.replace(/\[.*/, "")
    .slice(0, 100);
  const terms = [test ?? [], code.slice(0, 6), pairs.slice(0, 4), stems]
    .flat()
    .filter((term) => term.trim() !== "" && term.length <= 100);
  return [...new Set(terms)].slice(0, 2 * INQUIRY_ITEMS);
}
