import { basename } from "node:path";
import { CI_LIMITS, type CiRun } from "../../../core/ci/report.ts";
import { Commit, RunUrl } from "../../../core/ci/runs.ts";
import { quote } from "../../../core/debug/quote.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, ignoreFailure } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import type { Repository } from "../../../core/projects/project.ts";
import { normaliseRemote } from "../../../core/projects/remote.ts";
import { hashTreeState, readStatus, UNTRACKED } from "../../../relay/files/tree-state.ts";
import { describeRepository } from "../../../relay/git/repository.ts";
import { gitValue } from "../../../relay/git/run.ts";
import type { Root } from "../../../relay/root.ts";
import { type CiFacts, describeStep, describeSystem, readCiFacts } from "./systems.ts";

const USUAL_DEFAULTS = ["main", "master"];

export interface CiFlags {
  branch?: string | undefined;
  defaultBranch?: string | undefined;
  pullRequest?: string | undefined;
  commit?: string | undefined;
  runUrl?: string | undefined;
  job?: string | undefined;
}

export interface DescribedRun {
  run: CiRun;
  repository: Repository;
}

/** Whether a run is one of CI's, by its variables or its flags. */
export function isCiRun(flags: CiFlags, env: NodeJS.ProcessEnv): boolean {
  const { branch, defaultBranch, pullRequest, commit, runUrl, job } = flags;
  return [branch, defaultBranch, pullRequest, commit, runUrl, job].some(Boolean) || readCiFacts(env) !== undefined;
}

/** Call before the command starts, since it may change the tree. Flags add to what the CI system says. */
export async function describeRun(
  root: Root,
  command: string,
  flags: CiFlags,
  env: NodeJS.ProcessEnv,
): Promise<DescribedRun> {
  const facts = readCiFacts(env) ?? {};
  const url = flags.runUrl || facts.url;
  if (flags.runUrl && !RunUrl.safeParse(url).success)
    throw new Failure("invalid_argument", "--run-url takes an address that starts with http:// or https://.");
  const [code, repository] = await Promise.all([readCode(root, flags, facts), findRepository(root, facts)]);
  const { parents, checkedOutBranch, ...tested } = code;

  // Jenkins and Travis say "false" for a build that is of no pull request.
  const pullRequest = (flags.pullRequest !== "false" && flags.pullRequest) || facts.pullRequest;
  const isStartingCommit = !!flags.commit || !facts.commit || facts.commit === code.commit;
  const ownBranch = facts.commit ? (isStartingCommit ? facts.branch : undefined) : (facts.branch ?? checkedOutBranch);
  const branch = trimRef(flags.branch) || ownBranch;
  const defaultBranch = trimRef(flags.defaultBranch) || facts.defaultBranch;
  const label = (isStartingCommit || pullRequest ? facts.label : undefined) || "a commit of no known branch";
  const name = (text: string): string => quote(text, CI_LIMITS.nameChars);
  const id = randomHex(16);
  const run: CiRun = {
    ...tested,
    id,
    attempt: digest(facts.attempt || url || id).slice(0, 32),
    step: digest(describeStep(env)).slice(0, 12),
    branch: name(branch || label),
    pullRequest: pullRequest ? name(pullRequest) : undefined,
    isDefault: !pullRequest && !!branch && (defaultBranch ? [defaultBranch] : USUAL_DEFAULTS).includes(branch),
    head: parents.slice(1).find((parent) => parent === facts.head),
    url: RunUrl.safeParse(url && quote(url, 500)).data,
    job: name(`${flags.job || facts.job || "CI"} (${describeSystem(env)})`),
    command: quote(command, CI_LIMITS.commandChars),
    number: Number(facts.number) || undefined,
  };
  return { run, repository };
}

function trimRef(name: string | undefined): string | undefined {
  return name?.trim().replace(/^(?:refs\/heads|(?:refs\/remotes\/)?origin)\//, "");
}

type Code = Pick<CiRun, "commit" | "tree" | "ancestors" | "committedAt"> & {
  parents: string[];
  checkedOutBranch?: string | undefined;
};

/** A job's container may have no git, or a checkout that git refuses. The commit's hash then stands for its tree. */
async function readCode(root: Root, flags: CiFlags, facts: CiFacts): Promise<Code> {
  const ask = async (...args: string[]): Promise<string | undefined> =>
    root.repository && gitValue(root.repository, args).catch(ignoreFailure);
  const found = await ask("rev-parse", "--verify", "--end-of-options", `${flags.commit || "HEAD"}^{commit}`);
  const commit = Commit.safeParse(found ?? (flags.commit || facts.commit)?.toLowerCase()).data;
  if (!commit) {
    const problem = flags.commit ? "--commit names no commit." : "git finds no commit here.";
    throw new Failure("invalid_argument", `${problem} Pass the hash of the one that is tested as --commit.`);
  }
  if (!found) return { commit, tree: commit, ancestors: [], parents: [] };

  const [object = "", line = "", status] = await Promise.all([
    // Unlike a log, the object names its parents even in a shallow clone.
    ask("cat-file", "commit", commit),
    ask("rev-list", "--first-parent", "--skip=2", `--max-count=${CI_LIMITS.ancestors - 1}`, commit, "--"),
    readStatus(root),
  ]);
  const [header = ""] = object.split("\n\n", 1);
  const parents = header.match(/(?<=^parent )\w+$/gm) ?? [];
  const committed = /^tree (\w+)$/m.exec(header)?.[1] ?? commit;
  // Earlier steps leave untracked files that differ in every run, such as logs.
  const changed = status.changed.filter((entry) => entry.status !== UNTRACKED);
  return {
    commit,
    tree: changed.length > 0 ? await hashTreeState(root, { commit: committed, changed }) : committed,
    ancestors: [...parents.slice(0, 1), ...line.split("\n").filter(Boolean)],
    committedAt: Number(/^committer .* (\d+) \S+$/m.exec(header)?.[1]) * 1000 || undefined,
    parents,
    checkedOutBranch: status.branch,
  };
}

/** As a teammate's clone names it. A runner may have cloned a fork, or by an internal host name, or not at all. */
async function findRepository(root: Root, facts: CiFacts): Promise<Repository> {
  const own = await describeRepository(root).catch(ignoreFailure);
  const [remote, fork] = [facts.remote, facts.fork].map((url) => (url ? normaliseRemote(url) : undefined));
  const getPath = (address: string | undefined): string | undefined => address?.slice(address.indexOf("/"));
  const isSame = !own?.remote || [remote, fork].map(getPath).includes(getPath(own.remote));
  return { folderId: root.id, folderName: basename(root.path), ...own, remote: isSame ? remote : own.remote };
}
