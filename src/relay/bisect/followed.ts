import { resolve } from "node:path";
import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import { findLoaded } from "../connected/loads.ts";
import { ProjectIndex } from "../connected/project.ts";
import { expandCommand, findNamedFiles, findScripts } from "../connected/start-files.ts";
import { listFiles } from "../files/list-files.ts";
import { readVersions } from "../proof/compare.ts";
import { type FileEntry, type Snapshot, toText } from "../proof/snapshot.ts";
import type { TreeRun } from "../proof/tree-runner.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findFailedTest } from "../runners/failed-tests.ts";
import { findTestRun } from "../runners/index.ts";
import { listChangedFiles } from "./commits.ts";

/** Shared by the failures of one run. */
export interface FailedRun {
  root: Root;
  command: Command;
  tree: Snapshot;
  exitCode: number | undefined;
  project: ProjectIndex;
}

export async function openFailedRun(root: Root, command: Command, tree: Snapshot, run: TreeRun): Promise<FailedRun> {
  const project = new ProjectIndex(root, relativeInside(root.path, command.cwd) ?? "", await listFiles(root), []);
  return { root, command, tree, exitCode: run.exitCode, project };
}

/** One failure that a bisection looks for in other trees. */
export class FollowedFailure {
  readonly error: RecognisedError;
  /** The test or script that shows it, where that can be told. */
  readonly file: string | undefined;
  /** The test's own name, if its file spells that out. */
  readonly #name: string | undefined;
  readonly #run: FailedRun;

  static async from(run: FailedRun, error: RecognisedError): Promise<FollowedFailure> {
    const { root, command, tree, project } = run;
    const testRun = await findTestRun(root, command);
    const test = testRun && (await findFailedTest(root, testRun, error));
    const named = test?.file ? [relativeInside(root.path, test.file) ?? ""] : await findNamedFiles([error], project);
    const isTyped = (path: string): boolean =>
      command.argv.some((word) => resolve(command.cwd, word) === resolve(root.path, path));
    const file = test?.file ? named[0] : named.findLast((path) => isTestFile(path) || isTyped(path));
    const name = test?.names.at(-1)?.replace(/\[.*/s, "") ?? error.testName;
    // A test that git ignores, such as a compiled one, is the same in every tree.
    const text = file && (await readVersions(root, tree, [file])).get(file)?.content;
    if (!text) return new FollowedFailure(run, error, undefined, undefined);
    return new FollowedFailure(run, error, file, name && toText(text).includes(name) ? name : undefined);
  }

  private constructor(run: FailedRun, error: RecognisedError, file: string | undefined, name: string | undefined) {
    this.#run = run;
    this.error = error;
    this.file = file;
    this.#name = name;
  }

  /** A failure that prints little is also known by its exit code. */
  isIn({ exitCode, wasStopped, recognition }: TreeRun): boolean {
    if (wasStopped || exitCode === 0 || (isWeak(this.error.signature) && exitCode !== this.#run.exitCode)) return false;
    return findError(recognition.errors, toErrorKey(this.error)) !== undefined;
  }

  /** Whether a tree with these files was from before its test was written. */
  isTestMissing(files: Map<string, FileEntry>): boolean {
    if (this.file === undefined) return false;
    const version = files.get(this.file);
    if (!version) return true;
    return this.#name !== undefined && version.content !== undefined && !toText(version.content).includes(this.#name);
  }

  /**
   * How likely each commit of a line is to be the cause, going by whether it changed a file that the failure names or
   * loads. This only orders the search, and no commit is ruled out by it.
   */
  async weighCommits(line: string[]): Promise<Map<string, number>> {
    const { root, command, project } = this.#run;
    const changed = (await listChangedFiles(root, line).catch(ignoreFailure)) ?? new Map<string, string[]>();
    const named = [...(await findNamedFiles([this.error], project)), ...(this.file ? [this.file] : [])];
    const starts = named.length > 0 ? named : await findScripts(await expandCommand(command, project), project);
    const loaded = new Set(await findLoaded(starts, [...new Set([...changed.values()].flat())], project));
    const weigh = (files: string[]): number =>
      files.some((file) => named.includes(file) && file !== this.file) ? 3 : Number(files.some((it) => loaded.has(it)));
    return new Map([...changed].map(([commit, files]) => [commit, weigh(files)]));
  }
}
