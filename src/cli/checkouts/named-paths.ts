import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, parse, resolve } from "node:path";
import { printable } from "../../core/text/printable.ts";

/** A path that a text names. `existing` is as much of it as is on this machine, and `missing` is the rest. */
export interface NamedPath {
  existing: string;
  missing: string;
  isRelative: boolean;
}

const MAX_PATH_CHARS = 1_024;
const MAX_NAME_CHARS = 255;
/** How many words of a line are tried as one name with spaces in it. */
const MAX_NAME_WORDS = 4;

/** Two leading slashes are left out: on Windows, looking at such a path would call another machine. */
const PATH_START =
  /(?<![\w./\\~@\x80-\uffff-])(?:(?:-[A-Za-z])?(?<top>[A-Za-z]:[/\\]+|~[/\\]|\/(?![/\\]))|(?=[\w.@\x80-\uffff-]{1,255}[/\\]))/g;
const NAME_END = /[\s:;,'"`()[\]<>|&?#]|\.(?!\w)|$/g;
/** As in `file:///home/…`, `webpack:///home/…` and Vite's `/@fs/home/…`. */
const PATH_IN_URL = /(?::\/\/(?:localhost)?|\bfile:(?!\/\/)|\/@fs)(\/[^\s'"]*)/g;

/** Finds paths in any text by following them on the disk, since only that tells where a name with spaces ends. */
export function* findNamedPaths(text: string, cwd: string): Iterable<NamedPath> {
  const known = new Map<string, boolean>();
  const exists = (path: string): boolean => {
    if (!known.has(path)) known.set(path, existsSync(path));
    return known.get(path) === true;
  };
  for (const line of new Set(unwrapPaths(text).split("\n"))) {
    for (const { 0: start, index, groups } of line.matchAll(PATH_START)) {
      const top = groups?.top;
      const rest = line.slice(index + start.length, index + MAX_PATH_CHARS);
      const folder = !top ? cwd : top.startsWith("~") ? homedir() : parse(resolve(cwd, top)).root;
      yield { ...followNames(folder, rest, exists), isRelative: !top };
    }
  }
}

/** Takes paths out of URLs, and out of JSON's escapes. */
export function unwrapPaths(text: string): string {
  return printable(text)
    .replace(/\\[nt](?=\\?\/)|\\(?=\/)/g, (found) => (found.length > 1 ? " " : ""))
    .replace(PATH_IN_URL, (_, path: string) => ` ${decodePercents(path).replace(/^\/(?=[A-Za-z]:)/, "")}`);
}

function decodePercents(path: string): string {
  return path.replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString());
}

function followNames(folder: string, text: string, exists: (path: string) => boolean): Omit<NamedPath, "isRelative"> {
  let existing = folder;
  for (const { 0: name, index } of text.matchAll(/[^/\\]+/g)) {
    if (exists(join(existing, name))) {
      existing = join(existing, name);
      continue;
    }
    // The last name runs on into the line: `cart.js:2:35)`.
    const ends = Array.from(name.slice(0, MAX_NAME_CHARS).matchAll(NAME_END), (end) => end.index);
    const end = ends.slice(0, MAX_NAME_WORDS).findLast((at) => at > 0 && exists(join(existing, name.slice(0, at))));
    if (end) return { existing: join(existing, name.slice(0, end)), missing: "" };
    return { existing, missing: /^\S*/.exec(text.slice(index))?.[0] ?? "" };
  }
  return { existing, missing: "" };
}
