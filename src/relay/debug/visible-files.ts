import { join } from "node:path";
import { isIgnored } from "../git/ignored.ts";
import { type Root, tryRealPath } from "../root.ts";
import { findOwnPath, looksBuilt } from "./own-code.ts";

/**
 * The files whose frames and values one run may show. A file that git ignores may not be read, so neither may its
 * variables. Build output is the exception, since it is the project's code. git is asked once about each file.
 */
export class VisibleFiles {
  readonly root: Root;
  readonly #ignored = new Map<string, Promise<boolean>>();

  constructor(root: Root) {
    this.root = root;
  }

  /** `path` is the root-relative path of own code. */
  async has(path: string): Promise<boolean> {
    if (looksBuilt(path)) return true;
    const ignored = this.#ignored.get(path) ?? this.#askGit(join(this.root.path, path));
    this.#ignored.set(path, ignored);
    return !(await ignored);
  }

  /** The root-relative path of an absolute `file`, if it is own code and may be shown. */
  async find(file: string): Promise<string | undefined> {
    const path = findOwnPath(this.root, file);
    return path && (await this.has(path)) ? path : undefined;
  }

  #askGit(file: string): Promise<boolean> {
    return isIgnored(this.root, tryRealPath(file) ?? file).catch(() => true);
  }
}
