import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { Commit } from "../../core/protocol/bisect.ts";
import { git, gitValue } from "../git/run.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import type { Root } from "../root.ts";

// What a bisection asks of git. Only HEAD's own ancestors are ever listed, so no other branch's code is run.

/** How far back the search goes when no earlier pass is known. */
export const MAX_COMMITS_BACK = 1_024;

export function toTree(commit: string): Snapshot {
  return { commit, files: [] };
}

export function isCommit(tree: Snapshot): tree is Snapshot & { commit: string } {
  return tree.commit !== undefined && tree.files.length === 0;
}

export function nameTree(tree: Snapshot): string {
  return isCommit(tree) ? `commit ${tree.commit.slice(0, 10)}` : "the uncommitted files";
}

/** The commit that `good` names. If HEAD does not descend from it, the last one that they share. */
export async function resolveGood(root: Root, good: string, head: string): Promise<{ commit: string; note?: string }> {
  const shown = quote(good, 100);
  const isName = !/^-|\0/.test(good);
  const named = isName && (await gitValue(root.path, ["rev-parse", "--verify", "--quiet", `${good}^{commit}`]));
  const commit = named && /^[0-9a-f]+$/.test(named) && (await findMergeBase(root, named, head));
  if (!commit) {
    const problem = named ? "shares no history with HEAD" : "is not a commit, branch or tag of this repository";
    throw new Failure("invalid_argument", `${shown} ${problem}. ${(await describeShallowness(root)) ?? ""}`.trim());
  }
  if (commit === named) return { commit };
  const note = `HEAD does not descend from ${shown}, so the search began where they part, at ${nameTree(toTree(commit))}. A later fix on ${shown} would not be seen.`;
  return { commit, note };
}

export async function describeShallowness({ path }: Root): Promise<string | undefined> {
  const isShallow = (await gitValue(path, ["rev-parse", "--is-shallow-repository"])) === "true";
  return isShallow ? "This clone is shallow: `git fetch --unshallow` brings the rest of its history." : undefined;
}

export function findMergeBase({ path }: Root, one: string, other: string): Promise<string | undefined> {
  return gitValue(path, ["merge-base", one, other]);
}

/** The newest of these commits that is `head` or one of its ancestors. */
export async function findNewestAncestor(root: Root, head: string, commits: string[]): Promise<string | undefined> {
  if (commits.length === 0) return undefined;
  const ancestors = await listCommits(root, ["--topo-order", `--max-count=${20 * MAX_COMMITS_BACK}`, head]);
  return ancestors.find((ancestor) => commits.some((commit) => ancestor.startsWith(commit)));
}

export function listFirstParents(root: Root, head: string): Promise<string[]> {
  return listCommits(root, ["--first-parent", `--max-count=${MAX_COMMITS_BACK + 1}`, head]);
}

/** A line of descent from `newest` back to its ancestor `oldest`, by first parents wherever those lead there. */
export async function listLine(root: Root, newest: string, oldest: string): Promise<string[]> {
  const rows = await listCommits(root, ["--ancestry-path", "--parents", newest, `^${oldest}`]);
  const parents = new Map(rows.map((row) => row.split(" ")).map(([commit, ...rest]) => [commit, rest]));
  const line: string[] = [];
  for (let commit: string | undefined = newest; commit; ) {
    line.push(commit);
    commit = parents.get(commit)?.find((parent) => parent === oldest || parents.has(parent));
  }
  return line;
}

export function listParents(root: Root, commit: string): Promise<string[]> {
  return listCommits(root, ["--no-walk=unsorted", `${commit}^@`]);
}

async function listCommits({ path }: Root, args: string[]): Promise<string[]> {
  return (await gitValue(path, ["rev-list", ...args, "--"]))?.split("\n") ?? [];
}

/** The files that each commit of a line changed, against the one after it in the line. */
export async function listChangedFiles({ path }: Root, line: string[]): Promise<Map<string, string[]>> {
  const stdin = line.slice(1).map((parent, at) => `${line[at]} ${parent}\n`);
  const flags = ["--stdin", "-r", "-z", "--name-only", "--relative", "--no-renames"];
  const { stdout } = await git(path, ["diff-tree", ...flags], { stdin: stdin.join("") });
  const changed = new Map(line.map((commit): [string, string[]] => [commit, []]));
  let files: string[] = [];
  for (const field of stdout.split("\0").filter(Boolean)) {
    if (changed.has(field)) files = changed.get(field) ?? [];
    else files.push(field);
  }
  return changed;
}

export async function describeCommit({ path }: Root, sha: string): Promise<Commit> {
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%aN%n%s"];
  const [author = "", subject = ""] = (await gitValue(path, ["log", "-1", ...format, sha, "--"]))?.split("\n") ?? [];
  return { sha, author: quote(author, 100), subject: quote(subject, 200) };
}
