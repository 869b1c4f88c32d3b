import { spawn } from "node:child_process";
import { copyFile, mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { quote } from "../../../core/debug/quote.ts";
import { Failure, ignoreFailure } from "../../../core/failure.ts";
import { readRemoteUrl } from "../../../relay/git/repository.ts";
import { buildGitEnvironment, type GitConfig, git, gitValue } from "../../../relay/git/run.ts";
import type { Hunk } from "../../../relay/proof/hunks.ts";
import { type Root, toRoot } from "../../../relay/root.ts";
import { killIfAlive } from "../../../relay/run/process-tree.ts";

/** Between a failure and its pass. More are other work that includes a fix. */
const MAX_COMMITS = 20;
/** For all the fetches of one run together. */
const FETCH_MS = 10_000;
/** How the job's checkout reaches its remote. GitHub's keeps its token in `http.extraheader`. */
const TRANSPORT_SETTINGS = "^(http|credential)\\.|^core\\.sshcommand$";
const NO_PROGRAMS = ["--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-renames", "--no-color"];

/** What a run tested. On a pull request, `commit` may be a trial merge of `head`. */
export interface TestedCommit {
  commit: string;
  head?: string | undefined;
}

/**
 * A temporary repository that reads a checkout's objects, and fetches those that it lacks. The checkout itself gains no
 * object, ref or depth, so later steps of the job see it as it was.
 */
export class CommitStore {
  readonly root: Root;
  readonly #checkout: string;
  readonly #deadline = Date.now() + FETCH_MS;

  private constructor(folder: string, checkout: string) {
    this.root = toRoot(folder, folder);
    this.#checkout = checkout;
  }

  static async use<T>(checkout: string, work: (store: CommitStore) => Promise<T>): Promise<T> {
    const folder = await realpath(await mkdtemp(join(tmpdir(), "dejabug-commits-")));
    try {
      const store = new CommitStore(folder, checkout);
      await store.#prepare();
      return await work(store);
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 2 }).catch(() => {});
    }
  }

  /** Gets both commits and those between them. Throws unless one leads to the other in a few steps. */
  async loadRange(red: TestedCommit, green: TestedCommit, isDefault: boolean): Promise<void> {
    const [from, to] = [getOwnCommit(red), getOwnCommit(green)];
    if (from === to) throw new Failure("refused", "The branch has no new commit, so the cause was elsewhere.");
    // Most pushes are of one commit. A shallow clone hides a commit's parents from all but its text.
    const text = (await gitValue(this.root.path, ["cat-file", "commit", to])) ?? "";
    const isNext = text.match(/(?<=^parent )\w+$/gm)?.join() === from;
    if (!(await this.#listSteps(from, to)) && !(await this.#hasWholeHistory(to)))
      await this.#fetch(to, isNext ? 2 : MAX_COMMITS + 1);
    const steps = await this.#listSteps(from, to);
    if (!steps) {
      const causes = "the branch was force-pushed, or too much has changed";
      throw new Failure(
        "refused",
        `The commit that failed is not among the ${MAX_COMMITS} before this one: ${causes}.`,
      );
    }
    // Work arrives on the default branch by merges. Elsewhere a merge brings everybody else's.
    if (!isDefault && steps.some((parents) => parents.length > 1))
      throw new Failure("refused", "Another branch was merged in since it failed, so the change is not one fix.");
    for (const { commit } of [red, green]) if (!(await this.#has(commit))) await this.#fetch(commit, 1);
  }

  /** The range's commits that made these hunks, oldest first. Undefined if none made one of them. */
  async findCommits(red: TestedCommit, green: TestedCommit, hunks: Hunk[]): Promise<string[] | undefined> {
    const range = `${getOwnCommit(red)}..${getOwnCommit(green)}`;
    const found = new Set<string>();
    for (const path of new Set(hunks.map(({ file }) => file.path))) {
      // Where a shallow history is cut, a commit has no parent, and seems to add every line.
      const plain = await this.#readPatches(["--no-merges", "--min-parents=1", "--full-history", range], path);
      for (const hunk of hunks.filter(({ file }) => file.path === path)) {
        const own = selectMakers(plain, hunk);
        const makers =
          own.length > 0 ? own : selectMakers(await this.#readPatches(["--first-parent", range], path), hunk);
        if (makers.length === 0) return undefined;
        for (const commit of makers) found.add(commit);
      }
    }
    const all = await gitValue(this.root.path, ["rev-list", "--topo-order", "--reverse", range, "--"]);
    return all?.split("\n").filter((commit) => found.has(commit));
  }

  async #prepare(): Promise<void> {
    const [checkout, own] = [this.#checkout, join(this.root.path, ".git")];
    const facts = ["rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow", "HEAD"];
    const [format, objects, shallow, head] = (await gitValue(checkout, facts))?.split("\n") ?? [];
    if (!objects || !shallow || !head) throw new Failure("refused", "git cannot read this checkout.");
    await git(this.root.path, ["init", "--template=", `--object-format=${format}`]);
    // A partial clone has commits without their files, and the remote would not send those again.
    if (await gitValue(checkout, ["config", "--get-regexp", "^remote\\..*\\.promisor$", "true"])) return;
    await mkdir(join(own, "objects", "info"), { recursive: true });
    await writeFile(join(own, "objects", "info", "alternates"), `${resolve(checkout, objects)}\n`);
    await copyFile(resolve(checkout, shallow), join(own, "shallow")).catch(() => {});
    // The remote then sends only what differs from this commit.
    await git(this.root.path, ["update-ref", "refs/heads/tested", head]);
  }

  async #has(commit: string): Promise<boolean> {
    return (await git(this.root.path, ["cat-file", "-e", `${commit}^{commit}`])).status === 0;
  }

  async #hasWholeHistory(commit: string): Promise<boolean> {
    return (await gitValue(this.root.path, ["rev-parse", "--is-shallow-repository"])) === "false" && this.#has(commit);
  }

  /** The parents of each commit after `from`, along first parents. Undefined if `from` is not that near. */
  async #listSteps(from: string, to: string): Promise<string[][] | undefined> {
    const list = ["rev-list", "--first-parent", "--parents", `--max-count=${MAX_COMMITS}`, to, "--"];
    const steps = ((await gitValue(this.root.path, list)) ?? "").split("\n").map((line) => line.split(" ").slice(1));
    const last = steps.findIndex((parents) => parents.some((parent) => parent.startsWith(from)));
    return last < 0 ? undefined : steps.slice(0, last + 1);
  }

  async #readPatches(selection: string[], path: string): Promise<Patch[]> {
    const log = ["--literal-pathspecs", "log", "--patch", "--text", "-U0", "--format=%x00%H", ...NO_PROGRAMS];
    const { stdout } = await git(this.root.path, [...log, ...selection, "--", path], { encoding: "latin1" });
    const patches = stdout.split("\0").slice(1);
    return patches.map((patch) => {
      const [commit = "", ...lines] = patch.split("\n");
      return { commit, lines: new Set(lines.map((line) => line.trimEnd())) };
    });
  }

  async #fetch(commit: string, depth: number): Promise<void> {
    const lack = `This checkout lacks the history of ${commit.slice(0, 12)}`;
    const url = await readRemoteUrl(this.#checkout);
    if (!url) throw new Failure("not_found", `${lack}, and has no remote.`);
    const env = {
      ...buildGitEnvironment({ ...(await readTransportSettings(this.#checkout)), "remote.tested.url": url }),
      GIT_DIR: join(this.root.path, ".git"),
      GIT_ALLOW_PROTOCOL: process.env.GIT_ALLOW_PROTOCOL ?? "file:git:http:https:ssh",
      GCM_INTERACTIVE: "never",
      SSH_ASKPASS_REQUIRE: "never",
    };
    const only = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", `--depth=${depth}`];
    const args = ["-c", "core.hooksPath=/dev/null", "fetch", ...only, "tested", commit];
    const problem = await runFetch(args, this.#checkout, env, this.#deadline - Date.now());
    if (problem !== undefined) throw new Failure("unavailable", `${lack}, and it could not be fetched: ${problem}`);
  }
}

/** One commit's change to one file. Each line starts with its sign. */
interface Patch {
  commit: string;
  lines: Set<string>;
}

function getOwnCommit({ commit, head }: TestedCommit): string {
  return head ?? commit;
}

function selectMakers(patches: Patch[], { edit }: Hunk): string[] {
  if (typeof edit === "string") return patches.map(({ commit }) => commit);
  const changed = edit
    .flatMap(({ removed, added }) => [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)])
    .map((line) => line.trimEnd());
  // Any commit may add a brace or a blank line.
  const worded = changed.filter((line) => /\w/.test(line));
  const telling = worded.length > 0 ? worded : changed;
  return patches.filter(({ lines }) => telling.some((line) => lines.has(line))).map(({ commit }) => commit);
}

async function readTransportSettings(checkout: string): Promise<GitConfig> {
  const read = ["config", "--local", "--includes", "-z", "--get-regexp", TRANSPORT_SETTINGS];
  const entries = (await gitValue(checkout, read).catch(ignoreFailure))?.split("\0").filter(Boolean) ?? [];
  return Object.fromEntries(
    entries.map((entry) => {
      const [key = "", ...value] = entry.split("\n");
      return [key, value.length > 0 ? value.join("\n") : "true"];
    }),
  );
}

/** Gives what went wrong, if anything. In a session of its own, ssh has no terminal on which to ask a question. */
function runFetch(args: string[], cwd: string, env: NodeJS.ProcessEnv, ms: number): Promise<string | undefined> {
  const detached = process.platform !== "win32";
  const child = spawn("git", args, { cwd, env, detached, stdio: ["ignore", "ignore", "pipe"], windowsHide: true });
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    said ||= chunk;
  });
  return new Promise((settle) => {
    const giveUp = (): void => {
      if (child.pid) killIfAlive(detached ? -child.pid : child.pid);
      settle(`the remote took over ${FETCH_MS / 1_000} s.`);
    };
    const timer = setTimeout(giveUp, Math.max(ms, 0));
    const end = (problem: string | undefined): void => {
      clearTimeout(timer);
      settle(problem);
    };
    child.on("error", ({ message }) => end(message));
    // An ssh connection that is kept for reuse holds the pipe open, so a success does not wait for it to close.
    child.on("exit", (code) => code === 0 && end(undefined));
    child.on("close", () => end(quote(said.split("\n", 1)[0] ?? "", 200)));
  });
}
