import * as z from "zod";
import { quote } from "../../core/debug/quote.ts";
import { parseJson } from "../../core/json.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { isLockfile } from "../connected/settings.ts";
import { git } from "../git/run.ts";
import { listDifferences, readVersions } from "../proof/compare.ts";
import { nameFiles } from "../proof/judge.ts";
import type { FileEntry, Snapshot } from "../proof/snapshot.ts";
import { type Root, relativeInside } from "../root.ts";

// What changed between two trees, and was yet as it is today in every run.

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
  if (entries.some(([, , , path]) => relativeInside(root.path, `${top}/${path}`) === undefined))
    return "Files outside the served folder changed on the way, and every run had them as they are now.";
  const submodules = entries.flatMap(([, was, is, path = ""]) => (was === "160000" && is === was ? path : []));
  if (submodules.length === 0) return undefined;
  return `Submodules changed on the way (${quote(nameFiles(submodules), 500)}), and every run had them as they are now.`;
}
