import { parsePatch } from "diff";
import { configWithoutFilters, git } from "../git/run.ts";
import type { Root } from "../root.ts";

/** A repository's config could otherwise have git run a program, or print other paths. */
const FLAGS = ["-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "--relative"];
const MAX_PATHS = 500;

export interface Changes {
  isCommitted: boolean;
  /** By root-relative path. A deletion counts as a change to the lines on either side. */
  lines: Map<string, Set<number>>;
}

/** What is not yet committed in these files or, if nothing is, what the last commit changed in them. */
export async function findChanges(root: Root, paths: string[]): Promise<Changes> {
  if (!root.repository || paths.length === 0) return { isCommitted: false, lines: new Map() };
  const config = { ...(await configWithoutFilters(root.path)), "core.quotePath": "false" };
  const compare = async (base: string): Promise<Changes["lines"]> => {
    const args = [
      "--literal-pathspecs",
      "diff",
      ...FLAGS,
      "--ignore-submodules",
      base,
      "--",
      ...paths.slice(0, MAX_PATHS),
    ];
    const { status, stdout } = await git(root.path, args, { config });
    const files = (status === 0 ? parsePatch(stdout) : []).map(({ newFileName = "", hunks }) => {
      const lines = hunks.flatMap(({ newStart, newLines }) =>
        newLines === 0 ? [newStart - 1, newStart] : Array.from({ length: newLines }, (_, at) => newStart + at),
      );
      return [newFileName, new Set(lines)] as const;
    });
    return new Map(files.filter(([, lines]) => lines.size > 0));
  };
  const [uncommitted, lastCommit] = await Promise.all([compare("HEAD"), compare("HEAD~1")]);
  return uncommitted.size > 0 ? { isCommitted: false, lines: uncommitted } : { isCommitted: true, lines: lastCommit };
}
