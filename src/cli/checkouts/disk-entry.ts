import { lstatSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

/** Once this many names were missing from a folder, listing it is quicker than asking for each. */
const MISSES_BEFORE_LISTING = 32;

/** A file or folder on this machine, which remembers what was looked up below it. */
export class DiskEntry {
  readonly path: string;
  readonly isFile: boolean;
  /** What says whose it is: a file's folder, and otherwise the folder or the link itself. */
  readonly place: string;
  readonly #children = new Map<string, DiskEntry | undefined>();
  #misses = 0;
  #listed: Set<string> | undefined;

  constructor(path: string, isFile = false, place = path) {
    this.path = path;
    this.isFile = isFile;
    this.place = place;
  }

  findChild(name: string): DiskEntry | undefined {
    if (name === ".") return this;
    if (this.#children.has(name)) return this.#children.get(name);
    // No listing has Windows' short names, such as `PROGRA~1`.
    if (this.isFile || (this.#listed?.has(name.toLowerCase()) === false && !name.includes("~"))) return undefined;
    const child = readEntry(join(this.path, name));
    this.#children.set(name, child);
    if (!child && ++this.#misses === MISSES_BEFORE_LISTING) this.#listed = listNames(this.path);
    return child;
  }
}

function readEntry(path: string): DiskEntry | undefined {
  try {
    const own = lstatSync(path, { throwIfNoEntry: false });
    if (!own) return undefined;
    const isFile = (own.isSymbolicLink() ? statSync(path) : own).isFile();
    // `~/.zshrc` is often a link into a repository of dotfiles, and its name tells nothing of that repository.
    const isOfFolder = isFile && (!own.isSymbolicLink() || dirname(path) === homedir());
    return new DiskEntry(path, isFile, isOfFolder ? dirname(path) : path);
  } catch {
    return undefined;
  }
}

/** In each spelling that a file system may take for the same name. Undefined for a folder that cannot be listed. */
function listNames(folder: string): Set<string> | undefined {
  try {
    const names = readdirSync(folder).map((name) => name.toLowerCase());
    return new Set(["..", ...names, ...names.flatMap((name) => [name.normalize("NFC"), name.normalize("NFD")])]);
  } catch {
    return undefined;
  }
}
