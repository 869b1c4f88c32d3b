import { join } from "node:path";
import { relativeInside } from "../root.ts";
import { type GitConfig, git } from "./run.ts";

// Submodules are left out: git would run in each under its own config, filters and all.
const FLAGS = "--porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignore-submodules=all";
const HEADER = /^# branch\.(?<name>oid|head) (?!\((?:initial|detached)\)$)(?<value>.*)/s;
/** One untracked, changed or unmerged file. Modes and object ids stand between the status letters and the path. */
const ENTRY = /^(?:\? |1 (?<changed>..) (?:\S+ ){6}|u (?<unmerged>..) (?:\S+ ){8})(?<file>.+)/s;

export const UNTRACKED = "??";

export interface StatusEntry {
  path: string;
  /** git's letters, such as `M` or `??`. */
  status: string;
}

export interface Status {
  commit?: string | undefined;
  branch?: string | undefined;
  /** What differs from that commit. */
  changed: StatusEntry[];
}

/** The status of one folder of a repository, with paths relative to it. `filtersOff` is from `configWithoutFilters`. */
export async function gitStatus(folder: string, repository: string, filtersOff: GitConfig): Promise<Status> {
  const { stdout } = await git(folder, ["status", ...FLAGS.split(" "), "--", "."], { config: filtersOff });
  const found: Status = { changed: [] };
  for (const line of stdout.split("\0")) {
    const { name, value } = HEADER.exec(line)?.groups ?? {};
    if (name) found[name === "oid" ? "commit" : "branch"] = value;
    const { changed, unmerged, file } = ENTRY.exec(line)?.groups ?? {};
    const path = file && relativeInside(folder, join(repository, file));
    if (path !== undefined) found.changed.push({ path, status: changed?.replace(".", "") ?? unmerged ?? UNTRACKED });
  }
  return found;
}
