import { existsSync } from "node:fs";
import { join } from "node:path";
import { recognise } from "../../core/errors/recognise.ts";
import type { Recognition } from "../../core/errors/recognition.ts";
import { Failure } from "../../core/failure.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { Output } from "../run/output.ts";
import { ScratchCopy } from "../scratch/scratch-copy.ts";
import { type RealRuns, WrittenPackages } from "../scratch/written-packages.ts";
import { type Execution, execute, type RunLimits } from "./execute.ts";
import { type Snapshot, takeSnapshot, toBytes } from "./snapshot.ts";
import { listDifferences, readVersions } from "./versions.ts";

export class CannotRunFromCopy extends Failure {
  constructor(reason: string) {
    super("unsupported", `This project cannot be run from a copy: ${reason}`);
  }
}

/** Its output reads as if it had come from the real tree. */
export interface TreeRun extends Execution {
  recognition: Recognition;
}

/**
 * Runs a command on any tree of a checkout: a snapshot, a commit, or a part of a change. One scratch copy serves every
 * run, one at a time. What a snapshot does not hold, such as installed packages and secret files, is as it is now.
 */
export class TreeRunner {
  readonly #root: Root;
  readonly #checkGrant: (() => Promise<void>) | undefined;
  #written = new WrittenPackages();
  #copy: ScratchCopy | undefined;
  /** What the copy holds. */
  #tree: Snapshot = { files: [] };

  constructor(root: Root, checkGrant?: () => Promise<void>) {
    this.#root = root;
    this.#checkGrant = checkGrant;
  }

  /** Before the first run. Without it, any write to installed packages since their install is taken as the command's. */
  noteRealRuns(runs: RealRuns): void {
    if (!this.#copy) this.#written = new WrittenPackages(runs);
  }

  async run(tree: Snapshot, command: Command, limits: RunLimits): Promise<TreeRun> {
    const copy = await this.#checkOut(tree).catch(asObstacle);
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
    const fork = new TreeRunner(this.#root, this.#checkGrant);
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
    for (const path of paths.filter((each) => !versions.has(each))) await this.#copy.delete(path);
    for (const [path, { content, isExecutable }] of versions) {
      if (content !== undefined) await this.#copy.write(path, toBytes(content), isExecutable ? 0o755 : 0o644);
    }
    this.#tree = tree;
    return this.#copy;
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
