import { type Dirent, existsSync, lstatSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isCache, listIgnored } from "../git/ignored.ts";
import { type Root, relativeInside, tryRealPath } from "../root.ts";
import { childPath, type Entry, pause, readFolder, unlessUnreadable } from "./entry.ts";
import { findWorkspaceDependents, type WrittenPackages } from "./packages.ts";

const MEGABYTE = 1024 * 1024;
export const SOURCE_LIMIT = { files: 20_000, bytes: 500 * MEGABYTE };
/** Of what git ignores: all of it, and any one file or folder. */
export const OUTPUT_LIMIT = { files: 15_000, bytes: 300 * MEGABYTE };
export const ONE_OUTPUT_LIMIT = { files: 5_000, bytes: 200 * MEGABYTE };
/** Of installed packages that cannot be linked. */
export const PACKAGE_LIMIT = { files: 60_000, bytes: 1_000 * MEGABYTE };

/** What package managers leave in a node_modules. One without any, and not ignored, is a test's fixture. */
const INSTALL_MARKS = [".bin", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
/** Folders in node_modules that hold packages: scopes, and the stores of pnpm, Yarn, Bun and Deno. */
const PACKAGE_GROUP = /^@|^\.(?:pnpm|store|bun|deno)$/;
/** These are keyed by path, and so of no use in a copy. */
const PACKAGE_CACHE = /^\.(?:cache|vite.*)$/;
/** From the top of a virtualenv: its programs, and the way to its packages. */
const VIRTUALENV_FOLDER = /^(?:bin|Scripts|Lib|lib(?:64)?(?:\/(?:python|pypy)[^/]*)?)$/;
/** A larger file in a virtualenv is a program or a library, and no script or pointer to the project. */
const VIRTUALENV_FILE_BYTES = 64 * 1024;

export interface Plan {
  /** A folder comes before its contents. */
  entries: Entry[];
  /** The top, submodules and nested repositories. */
  repositories: string[];
  hasVirtualenv: boolean;
}

interface Size {
  files: number;
  bytes: number;
}

type Place = Pick<Entry, "path" | "from">;

/** Entries that are copied together or not at all. */
class Part implements Size {
  readonly entries: Entry[] = [];
  /** Ignored files and folders among them, each of which makes a part of its own. */
  readonly outputs: Place[] = [];
  files = 0;
  bytes = 0;
  readonly #limit: Size;

  constructor(limit: Size) {
    this.#limit = limit;
  }

  get isTooLarge(): boolean {
    return this.files > this.#limit.files || this.bytes > this.#limit.bytes;
  }

  add(kind: Entry["kind"], place: Place, isSource = false, bytes = 0): void {
    this.entries.push({ kind, ...place, isSource, bytes });
    if (kind === "file") this.files++;
    this.bytes += bytes;
  }
}

/** Decides what a copy holds. Only the root's own sources must fit: anything else that is too large is left out. */
export class Planner {
  readonly #top: string;
  readonly #rootPath: string;
  readonly #isRepository: boolean;
  readonly #ignored = new Set<string>();
  readonly #repositories: string[] = [];
  /** Folders of the repository that are outside the root. */
  readonly #siblings: Place[] = [];
  #hasVirtualenv = false;

  constructor({ path, repository }: Root) {
    this.#top = repository ?? path;
    this.#rootPath = relativeInside(this.#top, path) ?? "";
    this.#isRepository = repository !== undefined;
  }

  async plan(written: WrittenPackages): Promise<Plan> {
    const own = new Part(SOURCE_LIMIT);
    await this.#addFolder(own, { path: "", from: this.#top }, true);
    if (own.isTooLarge) {
      const { files, bytes } = SOURCE_LIMIT;
      throw new Failure("too_large", `it has more than ${files.toLocaleString("en")} files or ${bytes / MEGABYTE} MB.`);
    }
    const siblings = await this.#fit(this.#siblings, true, SOURCE_LIMIT, subtract(SOURCE_LIMIT, own));
    const sources = [own, ...siblings];
    const places = sources.flatMap(({ outputs }) => outputs);
    const outputs = await this.#fit(places, false, ONE_OUTPUT_LIMIT, OUTPUT_LIMIT);
    let entries = [...sources, ...outputs].flatMap((part) => part.entries);
    const writable = new Set(await written.selectFrom(entries));
    const whyTooLarge = "its installed packages get written to, and are too large to copy.";
    entries = await this.#unlink(entries, writable, whyTooLarge);
    // Node follows a link to a package before it resolves that package's imports, which would reach real workspaces.
    const dependents = await findWorkspaceDependents(this.#top, entries);
    entries = await this.#unlink(entries, dependents, "too many installed packages depend on its own packages.");
    const folders = new Set(entries.flatMap(({ kind, path }) => (kind === "folder" ? path : [])));
    const repositories = this.#repositories.filter((path) => folders.has(path));
    return { entries, repositories, hasVirtualenv: this.#hasVirtualenv };
  }

  /** As many of these as there is room for, smallest first. */
  async #fit(places: Place[], isSource: boolean, limit: Size, room: Size): Promise<Part[]> {
    const parts: Part[] = [];
    for (const place of places) {
      const part = new Part(limit);
      await this.#add(part, place, isSource);
      if (!part.isTooLarge) parts.push(part);
    }
    const share = ({ files, bytes }: Size): number => files / limit.files + bytes / limit.bytes;
    parts.sort((a, b) => share(a) - share(b));
    let left = room;
    return parts.filter((part) => {
      const fits = part.files <= left.files && part.bytes <= left.bytes;
      if (fits) left = subtract(left, part);
      return fits;
    });
  }

  async #add(part: Part, place: Place, isSource: boolean): Promise<void> {
    const stats = unlessUnreadable(() => lstatSync(place.from));
    if (stats?.isFile()) part.add("file", place, isSource, stats.size);
    else if (stats?.isDirectory()) await this.#addFolder(part, place, isSource);
    else if (stats?.isSymbolicLink()) part.add("link", place, isSource);
  }

  async #addFolder(part: Part, folder: Place, isSource: boolean): Promise<void> {
    const children = readFolder(folder.from);
    const has = (name: string): boolean => children.some((child) => child.name === name);
    const holdsRoot = this.#holdsRoot(folder.path);
    const isVirtualenv = has("pyvenv.cfg") && (has("bin") || has("Scripts"));
    if (!holdsRoot && (isVirtualenv || has("conda-meta"))) {
      this.#hasVirtualenv = true;
      return isVirtualenv ? this.#addVirtualenv(part, folder, "") : part.add("installed", folder);
    }

    part.add("folder", folder, isSource);
    if (isSource && has(".git") && (folder.path || this.#isRepository)) {
      this.#repositories.push(folder.path);
      for (const path of await listIgnored(folder.from)) this.#ignored.add(childPath(folder.path, path));
    }
    const isAboveRoot = holdsRoot && folder.path !== this.#rootPath;
    for (const child of children) {
      if (part.isTooLarge) return;
      await pause();
      const place = inside(folder, child);
      const isIgnored = this.#ignored.has(place.path) || (!this.#isRepository && isCache(place.path));
      if (child.name === ".git") continue;
      if (this.#holdsRoot(place.path)) await this.#addFolder(part, place, true);
      else if (isInstall(place, child, isIgnored || !isSource)) await this.#addPackages(part, place);
      else if (isSource && isIgnored) part.outputs.push(place);
      else if (isAboveRoot && child.isDirectory()) this.#siblings.push(place);
      else await this.#add(part, place, isSource);
    }
  }

  #holdsRoot(path: string): boolean {
    return !path || `${this.#rootPath}/`.startsWith(`${path}/`);
  }

  /** Package by package, so that a link to a workspace leads to the copy's, and what a run adds is the copy's own. */
  async #addPackages(part: Part, { path, from }: Place): Promise<void> {
    const folder = { path, from: tryRealPath(from) ?? from };
    part.add("folder", folder);
    for (const child of readFolder(folder.from)) {
      await pause();
      const place = inside(folder, child);
      if (PACKAGE_CACHE.test(child.name)) continue;
      if (child.isSymbolicLink()) part.add("link", place);
      else if (!child.isDirectory() || child.name === ".bin") await this.#add(part, place, false);
      else if (PACKAGE_GROUP.test(child.name) || child.name === "node_modules") await this.#addPackages(part, place);
      // Tools such as Prisma generate code into folders like these.
      else if (child.name.startsWith(".")) part.outputs.push(place);
      else part.add("installed", place);
    }
  }

  /** A virtualenv of the copy's own, whose scripts and editable installs name the copy. */
  async #addVirtualenv(part: Part, folder: Place, inner: string): Promise<void> {
    part.add("folder", folder);
    for (const child of readFolder(folder.from)) {
      await pause();
      const [place, path] = [inside(folder, child), childPath(inner, child.name)];
      if (child.isSymbolicLink()) part.add("link", place);
      else if (child.isFile()) {
        const bytes = unlessUnreadable(() => lstatSync(place.from).size) ?? 0;
        // An interpreter finds its virtualenv by where it is, and on Windows a link to a file takes a privilege.
        const isCopied = bytes <= VIRTUALENV_FILE_BYTES || /^python/.test(child.name) || process.platform === "win32";
        part.add(isCopied ? "file" : "installed", place, false, isCopied ? bytes : 0);
      } else if (VIRTUALENV_FOLDER.test(path) || child.name === "site-packages")
        await this.#addVirtualenv(part, place, path);
      // The record of an editable install, which a command that installs the project again removes.
      else if (child.name.endsWith(".dist-info") && existsSync(join(place.from, "direct_url.json")))
        await this.#add(part, place, false);
      else part.add("installed", place);
    }
  }

  /** The same entries, with copies of these packages in place of links to them. */
  async #unlink(entries: Entry[], packages: Set<Entry>, whyTooLarge: string): Promise<Entry[]> {
    const part = new Part(PACKAGE_LIMIT);
    const addWhole = async (place: Place): Promise<void> => {
      await pause();
      if (part.isTooLarge) return;
      if (!unlessUnreadable(() => lstatSync(place.from))?.isDirectory()) return this.#add(part, place, false);
      part.add("folder", place);
      for (const child of readFolder(place.from)) await addWhole(inside(place, child));
    };
    for (const { path, from } of packages) await addWhole({ path, from });
    if (part.isTooLarge) throw new Failure("too_large", whyTooLarge);
    return [...entries.filter((entry) => !packages.has(entry)), ...part.entries];
  }
}

function inside({ path, from }: Place, { name }: Dirent): Place {
  return { path: childPath(path, name), from: join(from, name) };
}

function isInstall({ from }: Place, child: Dirent, isIgnored: boolean): boolean {
  if (basename(from) !== "node_modules" || !unlessUnreadable(() => statSync(from))?.isDirectory()) return false;
  return isIgnored || child.isSymbolicLink() || INSTALL_MARKS.some((mark) => existsSync(join(from, mark)));
}

function subtract(from: Size, taken: Size): Size {
  return { files: from.files - taken.files, bytes: from.bytes - taken.bytes };
}
