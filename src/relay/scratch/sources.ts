import { lstatSync, readdirSync, type Stats } from "node:fs";
import { rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isCache, selectIgnored } from "../git/ignored.ts";
import { childPath, pause, readFolder, unlessUnreadable } from "./entry.ts";
import { create, type State } from "./fill.ts";
import type { Relocation } from "./relocation.ts";

/** Python's bytecode, mypy's cache, Bootsnap and OPcache know a file by its time in whole seconds. */
const TIMED_IN_SECONDS = /\.(?:pyi?|rb|php)$/;
/** So does the make that comes with macOS. */
const BUILT_BY_MAKE = /\.(?:[ch](?:pp|xx)?|cc|hh|mm?)$/;

/** What a virtualenv and a conda environment hold. */
const ENVIRONMENT_MARKS = ["pyvenv.cfg", "conda-meta"];

interface Source {
  state: State;
  /** Tells whether anything has touched it since. */
  stamp: string | undefined;
}

/** The files of a copy that git does not ignore, as each run should find them. Paths are from the top of the copy. */
export class Sources {
  readonly #relocation: Relocation;
  /** Innermost first. */
  readonly #repositories: string[];
  /** A folder comes before its contents. */
  readonly #sources = new Map<string, Source>();
  /** What `clean` leaves alone: ignored files and installed packages. */
  readonly #others: Set<string>;
  /** The time that each file had last, also once it is deleted. */
  readonly #times = new Map<string, number>();

  constructor(relocation: Relocation, repositories: string[], others: string[]) {
    this.#relocation = relocation;
    this.#repositories = repositories.toSorted((a, b) => b.length - a.length);
    this.#others = new Set(others);
  }

  /** Takes note of something that is in the copy now. */
  record(path: string, state: State): void {
    this.#sources.set(path, { state, stamp: stamp(this.#stat(path)) });
    if (state.kind === "file") this.#times.set(path, state.mtimeMs);
  }

  async write(path: string, content: Uint8Array, mode: number | undefined): Promise<void> {
    await this.#makeFoldersAbove(path);
    const before = this.#stat(path);
    const mtimeMs = chooseNextTime(path, Math.max(before?.mtimeMs ?? 0, this.#times.get(path) ?? 0));
    const keptMode = before?.isFile() ? before.mode : 0o644;
    await this.#replace(path, { kind: "file", content, mtimeMs, mode: mode ?? keptMode });
  }

  async link(path: string, target: string): Promise<void> {
    await this.#makeFoldersAbove(path);
    await this.#replace(path, { kind: "link", target });
  }

  async removeIgnored(): Promise<string[]> {
    await this.clean();
    // The folder that held it may since have become a link, which leads out of the copy.
    const isOutermost = (path: string): boolean =>
      !path.includes("/") || this.#sources.get(posix.dirname(path))?.state.kind === "folder";
    const isKept = (path: string): boolean =>
      /(?:^|\/)(?:\.git|node_modules)$/.test(path) || ENVIRONMENT_MARKS.some((mark) => this.#stat(`${path}/${mark}`));
    const paths = [...this.#others].filter((path) => isOutermost(path) && !isKept(path) && this.#stat(path));
    for (const path of paths) await this.#remove(path);
    return paths;
  }

  /** With the folders that it leaves empty, up to `top`. */
  async delete(path: string, top: string): Promise<void> {
    const folders = listFoldersAbove(path);
    if (folders.some((folder) => this.#stat(folder)?.isSymbolicLink())) throw refuseLinkedFolder(path);
    await this.#remove(path);
    for (const folder of folders.reverse()) {
      if (folder === top) return;
      const stats = this.#stat(folder);
      // Python imports a folder that holds only bytecode, too.
      if (stats && (!stats.isDirectory() || readdirSync(this.#locate(folder)).some((name) => name !== "__pycache__")))
        return;
      await this.#remove(folder);
    }
  }

  /** Undoes what runs did. A file gets back its old time too, so that build output among them is not taken as new. */
  async clean(): Promise<void> {
    const added: string[] = [];
    for (const [path, source] of this.#sources) {
      await pause();
      if (stamp(this.#stat(path)) !== source.stamp) await this.#putBack(path, source.state);
      if (source.state.kind !== "folder") continue;
      for (const child of readFolder(this.#locate(path))) {
        const inner = childPath(path, child.name);
        if (!this.#sources.has(inner) && !this.#others.has(inner))
          added.push(child.isDirectory() ? `${inner}/` : inner);
      }
    }
    const ignored = await this.#selectIgnored(added);
    for (const path of added) {
      const name = path.replace(/\/$/, "");
      if (ignored.has(path)) this.#others.add(name);
      else await this.#erase(name);
    }
  }

  async #makeFoldersAbove(path: string): Promise<void> {
    for (const folder of listFoldersAbove(path)) {
      const stats = this.#stat(folder);
      if (stats?.isSymbolicLink()) throw refuseLinkedFolder(path);
      if (!stats?.isDirectory()) await this.#replace(folder, { kind: "folder" });
      // A run made it, and `clean` would otherwise remove it.
      else if (!this.#sources.has(folder) && !this.#isInOther(folder)) this.record(folder, { kind: "folder" });
    }
  }

  async #putBack(path: string, state: State): Promise<void> {
    if (state.kind === "file" && !(state.content instanceof Uint8Array)) {
      const { from, size } = state.content;
      const real = unlessUnreadable(() => lstatSync(from));
      if (real?.mtimeMs !== state.mtimeMs || real.size !== size)
        throw new Failure("unavailable", `the command changes ${path}, which has changed in the real tree as well.`);
    }
    // Only for a file that was written into an ignored folder can the way to it have gone, or become a link.
    for (const folder of listFoldersAbove(path)) {
      if (this.#stat(folder)?.isDirectory()) continue;
      await this.#erase(folder);
      await create(this.#locate(folder), { kind: "folder" });
    }
    await this.#erase(path);
    await create(this.#locate(path), state);
    this.record(path, state);
  }

  async #selectIgnored(paths: string[]): Promise<Set<string>> {
    const ignored = new Set<string>();
    let left = paths;
    for (const repository of this.#repositories) {
      const prefix = childPath(repository, "");
      const own = left.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
      if (own.length === 0) continue;
      left = left.filter((path) => !path.startsWith(prefix));
      for (const path of await selectIgnored(join(this.#relocation.real, repository), own)) ignored.add(prefix + path);
    }
    for (const path of left) if (isCache(path)) ignored.add(path);
    return ignored;
  }

  async #replace(path: string, state: State): Promise<void> {
    await this.#remove(path);
    await create(this.#locate(path), state);
    this.record(path, state);
  }

  async #remove(path: string): Promise<void> {
    if (this.#sources.get(path)?.state.kind === "folder") {
      for (const inner of this.#sources.keys()) if (inner.startsWith(`${path}/`)) this.#sources.delete(inner);
    }
    this.#sources.delete(path);
    this.#others.delete(path);
    await this.#erase(path);
  }

  async #erase(path: string): Promise<void> {
    if (this.#stat(path)) await rm(this.#locate(path), { force: true, recursive: true });
  }

  #isInOther(path: string): boolean {
    return [...listFoldersAbove(path), path].some((each) => this.#others.has(each));
  }

  #stat(path: string): Stats | undefined {
    return unlessUnreadable(() => lstatSync(this.#locate(path)));
  }

  #locate(path: string): string {
    return join(this.#relocation.copy, path);
  }
}

/** Later than the file's last time and than anything built so far. Ahead of the clock only where it must be, as make complains. */
function chooseNextTime(path: string, lastMs: number): number {
  const now = Date.now() + (process.platform === "darwin" && BUILT_BY_MAKE.test(path) ? 1000 : 1);
  return Math.max(now, TIMED_IN_SECONDS.test(path) ? (Math.floor(lastMs / 1000) + 1) * 1000 : lastMs + 1);
}

function stamp(stats: Stats | undefined): string | undefined {
  if (!stats) return undefined;
  return stats.isDirectory() ? "folder" : `${stats.ino} ${stats.size} ${stats.mode} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** Outermost first. */
function listFoldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? [] : [...listFoldersAbove(folder), folder];
}

/** Some of the copy's folders are links to the real ones, and nothing is ever written through those. */
function refuseLinkedFolder(path: string): Failure {
  return new Failure("refused", `${path} is in a linked folder, which a copy cannot change.`);
}
