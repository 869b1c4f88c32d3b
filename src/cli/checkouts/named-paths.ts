import { homedir } from "node:os";
import { parse, resolve } from "node:path";
import { printable } from "../../core/text/printable.ts";
import { DiskEntry } from "./disk-entry.ts";

/** A path that a text names. `existing` is as much of it as is on this machine, and `missing` is the rest. */
export interface NamedPath {
  existing: DiskEntry;
  missing: string;
}

const MAX_PATH_CHARS = 1_024;
const MAX_NAME_CHARS = 255;
/** How many words of a line are tried as one name with spaces in it. */
const MAX_NAME_WORDS = 4;

/** Two leading slashes are left out: on Windows, looking at such a path would call another machine. */
const PATH_START =
  /(?<![\w./\\~@\x80-\uffff-])(?:(?:-[A-Za-z])?([A-Za-z]:[/\\]+|~[/\\]|\/(?![/\\]))|(?=[\w.@\x80-\uffff-]{1,255}[/\\]))/g;
const SEPARATOR = /[/\\\n]|$/g;
const NAME_END = /[\s:;,'"`()[\]<>|&?#]|\.(?!\w)/g;
const PATH_END = /[\s:;,'"`]|$/;
/** As in `file:///home/…`, `webpack:///home/…` and Vite's `/@fs/home/…`. */
const PATH_IN_URL = /(?::\/\/(?:localhost)?|\bfile:(?!\/\/)|\/@fs)(\/[^\s'"]*)/g;

/** Finds paths in any text by following them on the disk, since only that tells where a name with spaces ends. */
export function* findNamedPaths(text: string, cwd: string): Iterable<NamedPath> {
  const here = new DiskEntry(cwd);
  const tops = new Map<string, DiskEntry>();
  const openTop = (top: string): DiskEntry => {
    const entry = tops.get(top) ?? new DiskEntry(top.startsWith("~") ? homedir() : parse(resolve(cwd, top)).root);
    tops.set(top, entry);
    return entry;
  };
  const plain = unwrapPaths(text);
  for (const { 0: start, 1: top, index } of plain.matchAll(PATH_START)) {
    const path = followNames(top ? openTop(top) : here, plain.slice(index + start.length, index + MAX_PATH_CHARS));
    // `Cannot find module '../utils'` is not about a neighbouring repository of that name.
    if (top || (path.existing.isFile && !path.missing)) yield path;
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

function followNames(folder: DiskEntry, text: string): NamedPath {
  let existing = folder;
  for (let start = 0; start < text.length; ) {
    SEPARATOR.lastIndex = start;
    const end = SEPARATOR.exec(text)?.index ?? text.length;
    const name = text.slice(start, Math.min(end, start + MAX_NAME_CHARS));
    const child = name ? existing.findChild(name) : existing;
    if (!child) {
      const last = findLastName(existing, name);
      return { existing: last ?? existing, missing: last ? "" : takePath(text.slice(start)) };
    }
    existing = child;
    start = text[end] === "\n" ? text.length : end + 1;
  }
  return { existing, missing: "" };
}

/** The last name of a path runs on into its line: `cart.js:2:35)`. The longest that exists is taken. */
function findLastName(folder: DiskEntry, text: string): DiskEntry | undefined {
  let found: DiskEntry | undefined;
  NAME_END.lastIndex = 0;
  for (let words = 0; words < MAX_NAME_WORDS && NAME_END.test(text); words++) {
    if (NAME_END.lastIndex > 1) found = folder.findChild(text.slice(0, NAME_END.lastIndex - 1)) ?? found;
  }
  return found;
}

function takePath(text: string): string {
  return text.slice(0, text.search(PATH_END));
}
