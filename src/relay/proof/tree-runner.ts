import { existsSync } from "node:fs";
import { lstat, readFile, readlink } from "node:fs/promises";
import { freemem, totalmem } from "node:os";
import { join } from "node:path";
import { recognise } from "../../core/errors/recognise.ts";
import type { Recognition } from "../../core/errors/recognition.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { gitBlob } from "../git/run.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { type RealRuns, WrittenPackages } from "../scratch/packages.ts";
import { ScratchCopy } from "../scratch/scratch-copy.ts";
import { listDifferences, readVersions, type TreeFile } from "./compare.ts";
import { type Execution, execute, type RunLimits } from "./execute.ts";
import { type Snapshot, takeSnapshot, toBytes } from "./snapshot.ts";

export class CannotRunFromCopy extends Failure {
  constructor(reason: string) {
    super("unsupported", `This project cannot be run from a copy: ${reason}`);
  }
}

/** Its output reads as if it had come from the real tree. */
export interface TreeRun extends Execution {
  recognition: Recognition;
}

const GIT_MODE = { link: "120000", submodule: "160000" };
export const LFS_POINTER = "version https://git-lfs.github.com/spec/";

/**
 * Runs a command on any tree of a checkout: a snapshot, a commit, or a part of a change. One scratch copy serves every
 * run, one at a time. What a snapshot does not hold, such as installed packages and secret files, is as it is now.
 */
export class TreeRunner {
  readonly #root: Root;
  readonly #checkGrant: (() => Promise<void>) | undefined;
  readonly #isExact: boolean;
  #written = new WrittenPackages();
  #copy: ScratchCopy | undefined;
  /** What the copy holds. */
  #tree: Snapshot = { files: [] };

  /** With `isExact`, binary, large and secret files and links follow the tree too. They go only into the copy. */
  constructor(root: Root, checkGrant?: () => Promise<void>, { isExact = false } = {}) {
    this.#isExact = isExact;
    this.#root = root;
    this.#checkGrant = checkGrant;
  }

  /** Before the first run. Without it, any write to installed packages since their install is taken as the command's. */
  noteRealRuns(runs: RealRuns): void {
    if (!this.#copy) this.#written = new WrittenPackages(runs);
  }

  async run(tree: Snapshot, command: Command, limits: RunLimits): Promise<TreeRun> {
    const copy = await this.#checkOut(tree).catch(async (error: unknown) => {
      // The copy holds a part of each tree, so a later run needs a new one.
      await this.close();
      return asObstacle(error);
    });
    await this.#checkGrant?.();
    const execution = await execute(copy.commandFor(command), limits).catch(asObstacle);
    if (limits.signal.aborted) throw new Failure("unavailable", "The run in a scratch copy was stopped.");

    const printed = execution.output.whole;
    if (printed.includes(this.#root.path)) this.#refuseRealTree(printed);
    const output = new Output();
    output.append(copy.asReal(printed));
    return { ...execution, output, recognition: recognise(output.whole) };
  }

  /** Another runner, whose own copy is ready. */
  async fork(): Promise<TreeRunner> {
    const fork = new TreeRunner(this.#root, this.#checkGrant, { isExact: this.#isExact });
    fork.#written = this.#written;
    await fork.#makeCopy().catch(async (error: unknown) => {
      await fork.close();
      asObstacle(error);
    });
    return fork;
  }

  /** Whether the last run left a file there. */
  has(path: string): boolean {
    return this.#copy !== undefined && existsSync(join(this.#copy.path, path));
  }

  /** Removes from the copy what git ignores, apart from installed packages. Returns the paths. */
  async removeIgnored(): Promise<string[]> {
    return (await this.#copy?.removeIgnored().catch(asObstacle)) ?? [];
  }

  async close(): Promise<void> {
    await this.#copy?.remove();
    this.#copy = undefined;
  }

  async #checkOut(tree: Snapshot): Promise<ScratchCopy> {
    await this.#copy?.clean();
    this.#copy ??= await this.#makeCopy();
    const paths = await listDifferences(this.#root, this.#tree, tree);
    const versions = await readVersions(this.#root, tree, paths);
    // Deletions go first, since a folder may take a deleted file's name.
    for (const path of paths.filter((each) => !versions.has(each))) {
      // A submodule could not be put back.
      if (!existsSync(join(this.#root.path, path, ".git"))) await this.#copy.delete(path);
    }
    for (const [path, file] of versions) await this.#write(this.#copy, path, file);
    this.#tree = tree;
    return this.#copy;
  }

  async #write(copy: ScratchCopy, path: string, { content, isExecutable, stored }: TreeFile): Promise<void> {
    const mode = isExecutable ? 0o755 : 0o644;
    const isPointer = content?.startsWith(LFS_POINTER);
    if (content !== undefined && !isPointer) return copy.write(path, toBytes(content), mode);
    if (!this.#isExact || stored?.mode === GIT_MODE.submodule) return;
    if (stored && !isPointer) {
      const bytes = await gitBlob(this.#root.path, stored.id);
      return stored.mode === GIT_MODE.link
        ? copy.link(path, Buffer.from(bytes).toString())
        : copy.write(path, bytes, mode);
    }
    const real = join(this.#root.path, path);
    const stats = await lstat(real).catch(() => undefined);
    if (stats?.isSymbolicLink()) await copy.link(path, await readlink(real));
    else if (stats?.isFile()) await copy.write(path, await readFile(real), mode);
  }

  async #makeCopy(): Promise<ScratchCopy> {
    const before = await takeSnapshot(this.#root);
    this.#copy = await ScratchCopy.of(this.#root, this.#written);
    const after = await takeSnapshot(this.#root);
    // A file that was edited during the copying could be in either state, so it matches no tree.
    const edited = await listDifferences(this.#root, before, after);
    const unknown = edited.map((path): Snapshot["files"][number] => [path, { hash: "", isExecutable: false }]);
    this.#tree = { commit: after.commit, files: [...new Map([...after.files, ...unknown])] };
    return this.#copy;
  }

  #refuseRealTree(printed: string): void {
    for (const { file } of recognise(printed).errors[0].locations) {
      const path = file.startsWith("/") && relativeInside(this.#root.path, file);
      if (path) throw new CannotRunFromCopy(`it still runs the real tree's ${path}.`);
    }
  }
}

function asObstacle(error: unknown): never {
  throw error instanceof Failure ? new CannotRunFromCopy(error.message) : error;
}

const MOST_AT_ONCE = 5;
const MEMORY_SAMPLE_MS = 200;

/** One run in the given copy. Returns false to cancel the runs that have not started. */
export type RunTask = (runner: TreeRunner) => Promise<boolean>;

/** How many runs fit in half of the machine's memory, going by how much free memory fell during this one. */
export async function measureParallelism<T>(run: () => Promise<T>): Promise<{ result: T; atOnce: number }> {
  const before = freemem();
  let least = before;
  const sampling = setInterval(() => {
    least = Math.min(least, freemem());
  }, MEMORY_SAMPLE_MS);
  const result = await run().finally(() => clearInterval(sampling));
  return { result, atOnce: Math.min(MOST_AT_ONCE, Math.floor(totalmem() / 2 / (before - least))) };
}

/**
 * Runs the tasks in several copies at once, and returns whether all returned true. A further copy is made only while a
 * task is still waiting, so a project that is slow to copy gets few.
 */
export async function runInParallel(first: TreeRunner, tasks: RunTask[], atOnce: number): Promise<boolean> {
  const [waiting, forks]: [RunTask[], TreeRunner[]] = [[...tasks], []];
  let isStopped = false;
  const work = async (runner: TreeRunner): Promise<void> => {
    for (let task = waiting.shift(); task && !isStopped; task = waiting.shift()) {
      if (!(await task(runner).catch(ignoreFailure))) isStopped = true;
    }
  };
  const workers = [Promise.allSettled([work(first)])];
  try {
    while (waiting.length > 0 && !isStopped && workers.length < atOnce) {
      const fork = await first.fork().catch(ignoreFailure);
      if (!fork) break;
      forks.push(fork);
      workers.push(Promise.allSettled([work(fork)]));
    }
  } finally {
    await Promise.all(workers);
    // Nobody waits for the copies to be deleted.
    for (const fork of forks) void fork.close().catch(() => {});
  }
  for (const [ending] of await Promise.all(workers)) if (ending.status === "rejected") throw ending.reason;
  return !isStopped;
}
