import { chmod, lstat, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { literally } from "../../core/patterns/literally.ts";
import { git, gitBlob } from "../git/run.ts";
import { type Root, within } from "../root.ts";
import { type Command, environmentOf } from "../run/command.ts";
import { scratchFolder } from "../run/scratch-folder.ts";
import { Copier } from "./copier.ts";

/** The project in a private temporary folder, where it can be changed and run without touching the real tree. */
export class ScratchCopy {
  readonly path: string;
  readonly #root: Root;
  readonly #remove: () => Promise<void>;
  #hasEditableInstall = false;

  static async of(root: Root): Promise<ScratchCopy> {
    const { path, remove } = await scratchFolder();
    const copy = new ScratchCopy(root, join(await realpath(path), basename(root.path)), remove);
    try {
      const copier = new Copier(root, copy.path);
      await copier.fill();
      copy.#hasEditableInstall = copier.hasEditableInstall;
      return copy;
    } catch (error) {
      await remove();
      throw error;
    }
  }

  private constructor(root: Root, path: string, remove: () => Promise<void>) {
    this.path = path;
    this.#root = root;
    this.#remove = remove;
  }

  /** The same command, aimed at the copy. */
  commandFor({ argv: [file, ...args], cwd, env }: Command): Command {
    const real = new RegExp(`${literally(this.#root.path)}(?![\\w.-])`, "g");
    const moved = (word: string): string => word.replace(real, () => this.path);
    const settings = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, moved(value)]));
    // A package installed with `pip install -e` would be imported from the real tree.
    const own = this.#hasEditableInstall ? [join(this.path, "src"), this.path] : [];
    const pythonPath = [...own, moved(environmentOf({ env }).PYTHONPATH ?? "")].filter(Boolean).join(delimiter);
    return {
      argv: [moved(file), ...args.map(moved)],
      cwd: join(this.path, within(this.#root.path, cwd) ?? ""),
      env: { ...settings, PYTHONDONTWRITEBYTECODE: "1", ...(pythonPath && { PYTHONPATH: pythonPath }) },
    };
  }

  /** Output as it would read had it come from the real tree. */
  asReal(text: string): string {
    return text.replaceAll(this.path, this.#root.path);
  }

  /** Puts these files back as a commit has them. */
  async restore(commit: string, paths: string[]): Promise<void> {
    for (const path of paths) {
      const { stdout } = await git(this.#root.path, ["--literal-pathspecs", "ls-tree", "-z", commit, "--", path]);
      const [mode = "", , id = ""] = stdout.split(/\s+/);
      if (mode.startsWith("100"))
        await this.write(path, await gitBlob(this.#root.path, id), Number.parseInt(mode.slice(3), 8));
      else if (!mode) await rm(await this.#inside(path), { force: true, recursive: true });
    }
  }

  async write(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
    const target = await this.#inside(path);
    const kept = mode ?? (await lstat(target).catch(() => undefined))?.mode;
    await rm(target, { force: true, recursive: true });
    await writeFile(target, content, { flag: "wx" });
    if (kept !== undefined) await chmod(target, kept & 0o777);
  }

  stampsOf(paths: string[]): Promise<(number | undefined)[]> {
    return Promise.all(paths.map(async (path) => (await lstat(join(this.path, path)).catch(() => undefined))?.mtimeMs));
  }

  remove(): Promise<void> {
    return this.#remove();
  }

  /** Some of the copy's folders are links to the real ones, and nothing is ever written through those. */
  async #inside(path: string): Promise<string> {
    let folder = this.path;
    for (const name of path.split("/").slice(0, -1)) {
      folder = join(folder, name);
      const stats = await lstat(folder).catch(() => undefined);
      if (!stats) await mkdir(folder);
      else if (!stats.isDirectory())
        throw new Failure("refused", `${path} is in a linked folder, which a copy cannot change.`);
    }
    return join(this.path, path);
  }
}
