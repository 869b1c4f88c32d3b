import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import * as z from "zod";
import { relativeInside } from "../root.ts";
import { type Entry, IN_NODE_MODULES, pause, readFolder, unlessUnreadable } from "./entry.ts";

/** What a package manager writes when it has finished an install. */
const INSTALL_RECORD =
  /(?:^|\/)(?:\.package-lock\.json|\.modules\.yaml|\.yarn-(?:integrity|state\.yml)|[^/]+\.dist-info)$/;
/** Runs write these all the time, and their tools make them again. */
const CACHE = /(?:^|\/)(?:__pycache__|\.(?:[\w-]*cache|vite[^/]*|te?mp))(?:\/|$)/;
/** A file's time comes from a clock that is read once a tick. */
const TICK_MS = 20;
/** More than this, in packages that are newer than their install, means that its time is unknown. */
const ALTERED_FILES = 5_000;

type Ecosystem = "node" | "python";

/** When the first and the last of a command's runs in the real tree began. */
export interface RealRuns {
  firstAt: number;
  lastAt: number;
}

/** Any write since the install may then be the command's. */
const NO_RUNS: RealRuns = { firstAt: 0, lastAt: Number.POSITIVE_INFINITY };

/** For a command that may write anywhere: every installed file counts as written by it. */
export const WRITES_ANYWHERE: RealRuns = { firstAt: 0, lastAt: 0 };

/** The latest times of the files and folders of a package. */
interface Times {
  modifiedAt: number;
  /** Also moves when the other is kept, as by `cp -p` or tar. */
  changedAt: number;
  files: number;
}

/** Tells which installed packages a command would write to, from what has been written to in the real tree. */
export class WrittenPackages {
  readonly #runs: RealRuns;
  /** By real path. Kept for further copies, since they take a look at every installed file. */
  readonly #times = new Map<string, Times>();

  constructor({ firstAt, lastAt }: RealRuns = NO_RUNS) {
    this.#runs = { firstAt: firstAt - TICK_MS, lastAt: lastAt - TICK_MS };
  }

  /** The entries that must not be links. */
  async selectFrom(entries: Entry[]): Promise<Entry[]> {
    const select = (ecosystem: Ecosystem): Promise<Entry[]> =>
      this.#select(entries.filter((entry) => classify(entry) === ecosystem));
    return [...(await select("node")), ...(await select("python"))];
  }

  async #select(entries: Entry[]): Promise<Entry[]> {
    const linked = entries.filter(({ kind }) => kind === "installed");
    if (linked.length === 0) return [];
    const timed: (Times & { entry: Entry })[] = [];
    for (const entry of entries) {
      const times = this.#times.get(entry.from) ?? (await readTimes(entry.from));
      this.#times.set(entry.from, times);
      timed.push({ ...times, entry });
    }
    const records = timed.filter(({ entry }) => INSTALL_RECORD.test(entry.path));
    const installedAt = Math.max(0, ...records.map(({ modifiedAt }) => modifiedAt));
    const altered = timed.filter(({ modifiedAt }) => modifiedAt > installedAt);

    // An install between two runs was the user's, and one during a run is the command's.
    const isWrittenByRuns =
      timed.some(({ changedAt }) => changedAt >= this.#runs.lastAt) ||
      altered.some(({ changedAt }) => changedAt >= this.#runs.firstAt);
    // All of them, since a linked generator would find the folder that it writes to from its own real path.
    if (isWrittenByRuns) return linked;
    // A generator that had nothing to do in those runs may have in a copy, which lacks its cache.
    const earlier = altered.filter(({ entry }) => entry.kind === "installed");
    const isFew = earlier.reduce((sum, { files }) => sum + files, 0) <= ALTERED_FILES;
    return isFew ? earlier.map(({ entry }) => entry) : [];
  }
}

/** Undefined for what is no part of an installed package, or of what a tool generated beside those. */
function classify({ kind, path, isSource }: Entry): Ecosystem | undefined {
  const start = path.search(IN_NODE_MODULES);
  if (start < 0) return kind === "installed" && !CACHE.test(basename(path)) ? "python" : undefined;
  return kind === "installed" || (kind === "file" && !isSource && !CACHE.test(path.slice(start))) ? "node" : undefined;
}

async function readTimes(top: string): Promise<Times> {
  const times = { modifiedAt: 0, changedAt: 0, files: 0 };
  const left = [top];
  for (let path = left.pop(); path !== undefined; path = left.pop()) {
    await pause();
    const stats = unlessUnreadable(() => lstatSync(path));
    const children = stats?.isDirectory() ? readFolder(path) : [];
    const kept = children.filter(({ name }) => !CACHE.test(name));
    for (const { name } of kept) left.push(path + sep + name);
    // A folder's time also moves when a cache is made in it.
    if (!stats || kept.length < children.length) continue;
    // The ctime of a file in pnpm's store moves when any project links to it.
    const isShared = stats.isFile() && stats.nlink > 1;
    times.modifiedAt = Math.max(times.modifiedAt, stats.mtimeMs);
    times.changedAt = Math.max(times.changedAt, isShared ? stats.mtimeMs : stats.ctimeMs);
    times.files++;
  }
  return times;
}

const PACKAGE_NAME = /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^./][^/]*)$/;

const Names = z.record(z.string(), z.unknown()).catch({});
const Manifest = z.object({ dependencies: Names, peerDependencies: Names, optionalDependencies: Names });

interface Installed {
  entry: Entry;
  /** Of the packages in it. */
  names: string[];
}

/** The installed packages that depend on one of the project's own, directly or through others. */
export async function findWorkspaceDependents(top: string, entries: Entry[]): Promise<Set<Entry>> {
  const reached = new Set(entries.flatMap((entry) => findWorkspaceName(top, entry) ?? []));
  const dependents = new Set<Entry>();
  if (reached.size === 0) return dependents;

  const users = new Map<string, Installed[]>();
  const read = (installed: Installed, folder: string): void => {
    installed.names.push(...(PACKAGE_NAME.exec(folder.replaceAll("\\", "/"))?.slice(1) ?? []));
    for (const name of readDependencies(folder)) {
      if (!users.get(name)?.push(installed)) users.set(name, [installed]);
    }
    for (const nested of listPackages(join(folder, "node_modules"))) read(installed, nested);
  };
  for (const entry of entries) {
    if (entry.kind === "installed" && IN_NODE_MODULES.test(entry.path)) read({ entry, names: [] }, entry.from);
    await pause();
  }

  for (const name of reached) {
    for (const { entry, names } of users.get(name) ?? []) {
      dependents.add(entry);
      for (const each of names) reached.add(each);
    }
  }
  return dependents;
}

function findWorkspaceName(top: string, { kind, path, from }: Entry): string | undefined {
  const name = kind === "link" ? PACKAGE_NAME.exec(path)?.[1] : undefined;
  const target = name && unlessUnreadable(() => relativeInside(top, resolve(dirname(from), readlinkSync(from))));
  return name && target !== undefined && !IN_NODE_MODULES.test(target) ? name : undefined;
}

function listPackages(folder: string): string[] {
  return readFolder(folder)
    .filter((child) => child.isDirectory() && !child.name.startsWith("."))
    .flatMap(({ name }) => (name.startsWith("@") ? listPackages(join(folder, name)) : join(folder, name)));
}

function readDependencies(folder: string): string[] {
  try {
    const manifest = Manifest.parse(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
    return Object.values(manifest).flatMap((names) => Object.keys(names));
  } catch {
    // A folder of a store has no manifest of its own.
    return [];
  }
}
