import { posix } from "node:path";
import { ignoreFailure } from "../../core/failure.ts";
import type { FileChange } from "../../core/fixes/substance.ts";
import { decodeText } from "../../core/text/decode.ts";
import { baseName, listFolderAndParents, parentFolder } from "../../core/text/posix-path.ts";
import { readListed } from "../files/read-grant.ts";
import type { Root } from "../root.ts";

/** An index of a project's files on both sides of a change, so that it has deleted files as well as new ones. */
export class ProjectIndex {
  readonly root: Root;
  /** Where the failing command ran, relative to the root. */
  readonly cwd: string;
  readonly #files: Set<string>;
  readonly #changed: Map<string, FileChange>;
  readonly #byStem = new Map<string, string[]>();
  readonly #byEnding = new Map<string, string[]>();
  readonly #byFolder = new Map<string, string[]>();

  /** `listed` holds no file that git ignores. */
  constructor(root: Root, cwd: string, listed: string[], changed: FileChange[]) {
    this.root = root;
    this.cwd = cwd;
    this.#changed = new Map(changed.map((change) => [change.path, change]));
    this.#files = new Set([...listed, ...this.#changed.keys()]);
    for (const path of this.#files) {
      append(this.#byStem, removeExtension(baseName(path)), path);
      append(this.#byFolder, parentFolder(path), path);
    }
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  /** The candidates that exist, up to the first that exists on both sides of the change. */
  pick(candidates: string[]): string[] {
    const files = [...new Set(candidates)].filter((path) => this.has(path));
    const lasting = files.findIndex((path) => !this.isAddedOrDeleted(path));
    return lasting < 0 ? files : files.slice(0, lasting + 1);
  }

  isAddedOrDeleted(path: string): boolean {
    const change = this.#changed.get(path);
    return change !== undefined && (change.before === undefined || change.after === undefined);
  }

  inFolder(folder: string): string[] {
    return this.#byFolder.get(folder) ?? [];
  }

  /** The files that have this name and any extension. */
  withStem(stem: string): string[] {
    return this.#byStem.get(stem) ?? [];
  }

  endingWith(ending: string): string[] {
    const files =
      this.#byEnding.get(ending) ??
      this.withStem(removeExtension(baseName(ending))).filter((path) => `/${path}`.endsWith(`/${ending}`));
    this.#byEnding.set(ending, files);
    return files;
  }

  /** The files of this name in the folders above `path`, nearest first. */
  above(path: string, name: string): string[] {
    const candidates = listFolderAndParents(parentFolder(path)).map((folder) => joinPath(folder, name));
    return candidates.filter((file) => this.has(file));
  }

  /** Both versions of a changed file, and nothing for a file that the read rules refuse. */
  async read(path: string): Promise<string[]> {
    const change = this.#changed.get(path);
    if (change) return [change.after, change.before].filter((text) => text !== undefined);
    const bytes = this.has(path) ? await readListed(this.root, path).catch(ignoreFailure) : undefined;
    return bytes ? [decodeText(bytes)] : [];
  }
}

/** Gives "" for the root, and no slash at the end. */
export function joinPath(...parts: string[]): string {
  return posix.join(".", ...parts).replace(/^\.\/?$|\/$/, "");
}

export function removeExtension(path: string): string {
  return path.replace(/(?<=[^/])\.\w+$/, "");
}

/** The distinct texts that a pattern captures: of each match, the first group that matched, or else the whole. */
export function captureAll(text: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(text.matchAll(pattern), ([whole, ...groups]) => groups.find(Boolean) ?? whole))];
}

/** Caches a function's result for each project and key. */
export function cachePerProject<T>(
  compute: (project: ProjectIndex, key: string) => T,
): (project: ProjectIndex, key?: string) => T {
  const caches = new WeakMap<ProjectIndex, Map<string, T>>();
  return (project, key = "") => {
    const cache = caches.get(project) ?? new Map<string, T>();
    const value = cache.get(key) ?? compute(project, key);
    caches.set(project, cache.set(key, value));
    return value;
  };
}

function append(groups: Map<string, string[]>, key: string, path: string): void {
  const group = groups.get(key);
  if (group) group.push(path);
  else groups.set(key, [path]);
}
