import { toFrame } from "../frame.ts";
import { languageOfFile } from "../paths/file-kinds.ts";
import type { Frame } from "../recognition.ts";

/** `.ext` and a line, in the spellings that tools use: `:3:7`, `(3,7)`, `: line 3`, `, line 3`, ` on line 3`. */
const POSITION =
  /\.(?<extension>[A-Za-z]\w{0,9})["']?(?::|:? ?\(|(?:[:,]|:? on)? ?line )(?<line>\d{1,7})(?:(?::|, ?)(?<column>\d{1,5}))?/g;
const DATA_EXTENSION =
  /^(?:json[c5]?|ya?ml|toml|xml|ini|cfg|conf|txt|md|tf|gradle|cmake|mk|proto|graphql|prisma|zig|hs|ml|m)$/;
const MAX_PATH_LENGTH = 300;

const ROOT = /(?:^|[\s"'`(<[=])(?=\/[^\s/]|[A-Za-z]:[\\/]|file:\/\/)/g;
/** Between a root and a file's name these mean that the root was some other path's. */
const NOT_IN_A_PATH = /["'`<>|]|: |\.\w+ |, | (?:in|at|to|from|on) /;

export interface Place {
  frame: Frame;
  /** Where the mention starts and ends in its line. */
  start: number;
  end: number;
}

/** Every `path:line` that a line mentions. A known extension is what tells one from `host.com:443`. */
export function findPlaces(line: string): Place[] {
  const places: Place[] = [];
  let floor = 0;
  for (const match of line.matchAll(POSITION)) {
    const { extension = "", ...position } = match.groups ?? {};
    if (!languageOfFile(extension) && !DATA_EXTENSION.test(extension)) continue;
    const stem = pathEnding(line.slice(Math.max(floor, match.index - MAX_PATH_LENGTH), match.index));
    floor = match.index + match[0].length;
    const frame = toFrame({ file: `${stem}.${extension}`, ...position });
    if (stem) places.push({ frame, start: match.index - stem.length, end: floor });
  }
  return places;
}

/** The path with which a text ends. Only an absolute one can be known to hold spaces. */
function pathEnding(text: string): string {
  const root = [...text.matchAll(ROOT)].at(-1);
  const absolute = root && text.slice(root.index + root[0].length);
  if (absolute && !NOT_IN_A_PATH.test(absolute)) return absolute;
  const word = text.split(/[\s"'`<>|=]/).at(-1) ?? "";
  // A bracket that never closes surrounds the path; one that closes is part of it, as in `app/(shop)/[id]`.
  const open = word.lastIndexOf("(");
  return (open > word.lastIndexOf(")") ? word.slice(open + 1) : word).replace(/^\[(?!.*\])|^\w*@(?=\w+:\/\/)/, "");
}
