import { execFile } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { realpath, symlink } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { type Root, relativeInside } from "../root.ts";
import type { Command } from "../run/command.ts";
import { createScratchFolder, type ScratchFolder } from "../run/scratch-folder.ts";
import { childPath, pause, readFolder, unlessUnreadable } from "./entry.ts";
import { fill } from "./fill.ts";
import { WrittenPackages } from "./packages.ts";
import { Planner } from "./plan.ts";
import { moveCommand, Relocation, type Surroundings, writeImportHook } from "./relocation.ts";
import { Sources } from "./sources.ts";

/** The project in a private temporary folder, where it can be changed and run without touching the real tree. */
export class ScratchCopy {
  /** The root's place in the copy. */
  readonly path: string;
  readonly #folder: ScratchFolder;
  readonly #surroundings: Surroundings;
  readonly #sources: Sources;

  /** The working tree as it is now. A failure's message completes "It cannot be copied: …". */
  static async of(root: Root, written: WrittenPackages = new WrittenPackages()): Promise<ScratchCopy> {
    const folder = await createScratchFolder().catch(explain);
    try {
      const [parent, top] = [await realpath(folder.path), root.repository ?? root.path];
      const relocation = new Relocation(root, join(parent, basename(top)));
      const { entries, repositories, hasVirtualenv } = await new Planner(root).plan(written);
      const states = await fill(entries, relocation);
      for (const path of repositories) await copyGitFolder(join(top, path), join(relocation.copy, path));
      await linkPackagesAbove(top, parent);
      const importHook = join(parent, ".python-hook");
      await writeImportHook(importHook, relocation);

      const others = entries.flatMap(({ path, isSource }) => (isSource ? [] : path));
      const gitFolders = repositories.map((path) => childPath(path, ".git"));
      const sources = new Sources(relocation, repositories, [...others, ...gitFolders]);
      for (const [path, state] of states) {
        sources.record(path, state);
        await pause();
      }
      return new ScratchCopy(root, folder, { relocation, importHook, hasVirtualenv }, sources);
    } catch (error) {
      await folder.remove();
      return explain(error);
    }
  }

  private constructor(root: Root, folder: ScratchFolder, surroundings: Surroundings, sources: Sources) {
    this.path = surroundings.relocation.movePath(root.path);
    this.#folder = folder;
    this.#surroundings = surroundings;
    this.#sources = sources;
  }

  /** The same command, aimed at the copy. */
  commandFor(command: Command): Command {
    return moveCommand(command, this.#surroundings);
  }

  /** Output as it would read had it come from the real tree. */
  asReal(text: string): string {
    const { copy, real } = this.#surroundings.relocation;
    return text.replaceAll(copy, () => real);
  }

  /** Gives the file a time that no cache has seen. Without `mode`, it keeps the one that it has. */
  async write(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
    await this.#sources.write(this.#fromTop(path), Buffer.from(content), mode).catch(explain);
  }

  async link(path: string, target: string): Promise<void> {
    const moved = isAbsolute(target) ? this.#surroundings.relocation.movePath(target) : target;
    await this.#sources.link(this.#fromTop(path), moved).catch(explain);
  }

  /** Removes what git ignores, apart from installed packages. Returns the paths, from the top of the repository. */
  removeIgnored(): Promise<string[]> {
    return this.#sources.removeIgnored().catch(explain);
  }

  /** Also removes the folders that this leaves empty. */
  async delete(path: string): Promise<void> {
    const top = relativeInside(this.#surroundings.relocation.copy, this.path) ?? "";
    await this.#sources.delete(this.#fromTop(path), top).catch(explain);
  }

  /** Undoes what runs did to the files that git does not ignore. What `write` and `delete` did stays. */
  clean(): Promise<void> {
    return this.#sources.clean().catch(explain);
  }

  async remove(): Promise<void> {
    // Several times as fast as Node's own, which is left with whatever this fails to remove.
    if (process.platform !== "win32") await promisify(execFile)("/bin/rm", ["-rf", this.#folder.path]).catch(() => {});
    await this.#folder.remove();
  }

  #fromTop(path: string): string {
    const target = join(this.path, path);
    const inner = relativeInside(this.#surroundings.relocation.copy, target);
    if (!inner || target === this.path) throw new Failure("invalid_argument", `${path} is not a file of the project.`);
    return inner;
  }
}

/** Node also finds packages in the folders above a project. */
async function linkPackagesAbove(top: string, parent: string): Promise<void> {
  for (let folder = dirname(top); folder !== dirname(folder); folder = dirname(folder)) {
    const packages = join(folder, "node_modules");
    if (existsSync(packages)) return symlink(packages, join(parent, "node_modules"), "junction");
  }
}

/** For a file that cannot be read or made, as on a full disk. */
function explain(error: unknown): never {
  if (!(error instanceof Error && "syscall" in error)) throw error;
  const reason =
    getErrorCode(error) === "ENOSPC" ? "the disk is full" : `${error.syscall} failed with ${getErrorCode(error)}`;
  throw new Failure("unavailable", `its files could not be copied (${reason}).`, { cause: error });
}

/** What a linked work tree has of its own, and what it shares with the others. */
const OWN = /^(?:HEAD|index|sharedindex\..*)$/;
const COMMON = /^(?:refs|packed-refs|reftable|shallow|info)$/;
const WORK_TREE_SETTING = /^\s*(?:worktree|bare)\s*=.*$/gim;
const SETTINGS = "\n[core]\n\tfsmonitor = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

/** Gives a copy a .git with the real one's refs and index. It borrows the real objects, and stores new ones itself. */
async function copyGitFolder(real: string, copy: string): Promise<void> {
  const own = resolve(real, readText(join(real, ".git"))?.replace(/^gitdir: /, "") ?? ".git");
  const common = resolve(own, readText(join(own, "commondir")) ?? "");
  const to = join(copy, ".git");
  mkdirSync(join(to, "objects", "info"), { recursive: true });
  writeFileSync(join(to, "objects", "info", "alternates"), `${join(common, "objects")}\n`);
  const config = readText(join(common, "config")) ?? "";
  writeFileSync(join(to, "config"), config.replace(WORK_TREE_SETTING, "") + SETTINGS);
  await copyMatching(own, to, OWN);
  await copyMatching(common, to, COMMON);
}

async function copyMatching(from: string, to: string, names: RegExp): Promise<void> {
  mkdirSync(to, { recursive: true });
  for (const child of readFolder(from).filter(({ name }) => names.test(name))) {
    await pause();
    const [real, copy] = [join(from, child.name), join(to, child.name)];
    if (child.isDirectory()) await copyMatching(real, copy, /(?<!\.lock)$/);
    else if (child.isFile()) unlessUnreadable(() => copyFileSync(real, copy));
  }
}

function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    // It is missing, or a folder.
    return undefined;
  }
}
