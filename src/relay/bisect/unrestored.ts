import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { quote } from "../../core/debug/quote.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { isLockfile } from "../connected/settings.ts";
import { readStatus, UNTRACKED } from "../files/tree-state.ts";
import { git } from "../git/run.ts";
import { listDifferences, readVersions } from "../proof/compare.ts";
import { nameFiles } from "../proof/judge.ts";
import { type FileEntry, type Snapshot, takeSnapshot } from "../proof/snapshot.ts";
import { LFS_POINTER } from "../proof/tree-runner.ts";
import { openRoot, type Root, relativeInside, toRoot } from "../root.ts";

// What no run can put back as it was in an older tree: installed packages, Git LFS files and submodules.

/** Cargo and Go fetch what each tree asks for. */
const FOLLOWED_BY_BUILD = /^(?:Cargo\.lock|go\.sum)$/;
const REQUIREMENTS = /(?:^|\/)(?:(?:requirements|constraints)[\w.-]*|requirements\/[^/]+)\.txt$/;
const PYTHON_MANIFEST = /^(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile)$/;
const VERSION_RANGE = /^.*(?:[<>=~!]=|[<>^~]) ?\d.*$/gm;

const Fields = z.record(z.string(), z.unknown());
const NpmLock = z.object({ packages: Fields });

/** A sentence on the dependencies that differ between two trees. Undefined when none does. */
export async function describeChangedDependencies(
  root: Root,
  old: Snapshot,
  now: Snapshot,
): Promise<string | undefined> {
  const paths = (await listDifferences(root, old, now)).filter((path) => readDependencies(path) !== undefined);
  const [was, is] = await Promise.all([readVersions(root, old, paths), readVersions(root, now, paths)]);
  const changed = paths.filter(
    (path) => readDependencies(path, was.get(path)) !== readDependencies(path, is.get(path)),
  );
  if (changed.length === 0) return undefined;
  return `Dependencies changed on the way (${quote(nameFiles(changed), 500)}), and every run used the packages that are installed now.`;
}

/** The part of a file that says which packages to install. Undefined for a file of another kind. */
function readDependencies(path: string, file?: FileEntry): string | undefined {
  const [name, text] = [baseName(path), file?.content ?? ""];
  const select = (fields: object, isKept: (key: string) => boolean): string =>
    JSON.stringify(Object.entries(fields).filter(([key]) => isKept(key)));
  if (name === "package.json")
    return select(parseJson(Fields, text) ?? {}, (key) => /dependencies$|^(?:overrides|resolutions)$/i.test(key));
  if (PYTHON_MANIFEST.test(name)) return text.match(VERSION_RANGE)?.join() ?? "";
  if (FOLLOWED_BY_BUILD.test(name) || !(isLockfile(path) || REQUIREMENTS.test(path))) return undefined;
  // npm's lockfile also holds the project's own version, under the empty name.
  const lock = parseJson(NpmLock, text);
  return lock ? select(lock.packages, Boolean) : (file?.hash ?? "");
}

/** A sentence on the Git LFS files of an old tree that are different now. Undefined when none is. */
export async function describeChangedLfsFiles(root: Root, old: Snapshot, now: Snapshot): Promise<string | undefined> {
  const stdin = (await listDifferences(root, old, now)).join("\0");
  const { stdout } = await git(root.path, ["check-attr", "-z", "--stdin", "filter"], { stdin });
  const paths = [...stdout.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)].flatMap(([, path = "", filter]) =>
    filter === "lfs" ? path : [],
  );
  const [was, is] = await Promise.all([readVersions(root, old, paths), readVersions(root, now, paths)]);
  const changed = paths.filter((path) => {
    const [pointer, today] = [was.get(path)?.content, is.get(path)];
    // With filters off, git lists a file that was only touched. Its hash is then the start of the pointer's.
    return pointer?.startsWith(LFS_POINTER) && pointer !== today?.content && !pointer.includes(`sha256:${today?.hash}`);
  });
  if (changed.length === 0) return undefined;
  return `Git LFS files changed on the way (${quote(nameFiles(changed), 500)}), and every run had them as they are now.`;
}

const RAW_ENTRY = /:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g;

/** A sentence on the submodules, and the files outside the served folder, that differ from an old commit. */
export async function describeChangedElsewhere(root: Root, commit: string): Promise<string | undefined> {
  const top = root.repository ?? root.path;
  const { stdout } = await git(top, [
    "diff-tree",
    "-r",
    "-z",
    "--no-renames",
    "--ignore-submodules=none",
    commit,
    "HEAD",
  ]);
  const entries = [...stdout.matchAll(RAW_ENTRY)];
  const edited = top === root.path ? [] : (await readStatus(toRoot(top, top))).changed;
  const paths = [
    ...entries.map(([, , , path]) => path),
    ...edited.flatMap(({ path, status }) => (status === UNTRACKED ? [] : path)),
  ];
  if (paths.some((path) => relativeInside(root.path, `${top}/${path}`) === undefined))
    return "Files outside the served folder changed on the way, and every run had them as they are now.";
  const moved = entries.flatMap(([, was, is, path = ""]) => (was === "160000" && is === was ? path : []));
  const submodules = [...new Set([...moved, ...(await listEditedSubmodules(top))])];
  if (submodules.length === 0) return undefined;
  return `Submodules changed on the way (${quote(nameFiles(submodules), 500)}), and every run had them as they are now.`;
}

const SUBMODULE_ENTRY = /(?<=^|\0)160000 commit (\w+)\t([^\0]+)/g;

/** Those that are not at the commit which HEAD names, or whose tracked files have been edited. */
async function listEditedSubmodules(top: string): Promise<string[]> {
  if (!existsSync(join(top, ".gitmodules"))) return [];
  const { stdout } = await git(top, ["ls-tree", "-r", "-z", "HEAD"]);
  const edited: string[] = [];
  for (const [, named, path = ""] of stdout.matchAll(SUBMODULE_ENTRY)) {
    if (!existsSync(join(top, path, ".git"))) continue;
    const tree = await openRoot(join(top, path)).then(takeSnapshot).catch(ignoreFailure);
    if (tree && (tree.commit !== named || tree.files.some(([, entry]) => !entry?.isUntracked))) edited.push(path);
  }
  return edited;
}
