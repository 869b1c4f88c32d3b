import { constants } from "node:fs";
import {
  chmod,
  copyFile,
  cp,
  lstat,
  mkdir,
  readdir,
  readlink,
  realpath,
  rm,
  stat,
  symlink,
  writeFile,
} from "node:fs/promises";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { Failure } from "../../core/failure.ts";
import { literally } from "../../core/patterns/literally.ts";
import { git, gitBlob } from "../git/run.ts";
import { type Root, within } from "../root.ts";
import { type Command, environmentOf } from "../run/command.ts";
import { scratchFolder } from "../run/scratch-folder.ts";

const LIMIT = { files: 20_000, megabytes: 500 };
/** Ignored files up to this size are copied, as `.env` must be. */
const SETTING_BYTES = 1024 * 1024;
const INSTALLED = /^(?:node_modules|\.?venv|\.?env|vendor)$/;
const CACHE = /^(?:\.cache|\.vite.*|__pycache__|\.\w+_cache|\.git|target)$/;

/**
 * The project in a private temporary folder. Installed packages are linked. Ignored build output is left out, since
 * a link to it would let a run overwrite the real thing, and a copy of it would be stale.
 */
export class ScratchCopy {
  readonly path: string;
  readonly #root: Root;
  readonly #remove: () => Promise<void>;
  #hasEditableInstall = false;

  static async of(root: Root): Promise<ScratchCopy> {
    const { path, remove } = await scratchFolder();
    const copy = new ScratchCopy(root, join(await realpath(path), basename(root.path)), remove);
    try {
      await copy.#fill();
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

  async #fill(): Promise<void> {
    const ignored = new Set(await this.#ignored());
    const room = { files: LIMIT.files, bytes: LIMIT.megabytes * 1024 * 1024 };
    const copyFolder = async (folder: string): Promise<void> => {
      await mkdir(join(this.path, folder), { recursive: true });
      for (const name of await readdir(join(this.#root.path, folder))) {
        const path = folder ? `${folder}/${name}` : name;
        const [from, to] = [join(this.#root.path, path), join(this.path, path)];
        const stats = await lstat(from).catch(() => undefined);
        if (!stats || name === ".git") continue;
        const isIgnored = ignored.has(path);
        const isInstalled =
          INSTALLED.test(name) &&
          (isIgnored || /^node_modules$|venv$/.test(name)) &&
          (await stat(from).catch(() => undefined))?.isDirectory();
        if (isInstalled)
          await (name === "node_modules" ? this.#linkPackages(from, to) : this.#linkEnvironment(from, to));
        else if (stats.isSymbolicLink()) await this.#copyLink(from, to);
        else if (stats.isDirectory() && !isIgnored && !(CACHE.test(name) && !this.#root.repository))
          await copyFolder(path);
        else if (
          stats.isFile() &&
          (!isIgnored || (stats.size <= SETTING_BYTES && !(stats.mode & 0o100) && !/\.(?:o|a|class|pyc)$/.test(name)))
        ) {
          Object.assign(room, { files: room.files - 1, bytes: room.bytes - stats.size });
          if (room.files < 0 || room.bytes < 0) {
            throw new Failure(
              "too_large",
              `it has more than ${LIMIT.files.toLocaleString("en")} files or ${LIMIT.megabytes} MB.`,
            );
          }
          await copyFile(from, to, constants.COPYFILE_FICLONE);
        }
      }
    };
    await copyFolder("");
    await this.#linkPackagesAbove();
  }

  async #ignored(): Promise<string[]> {
    if (!this.#root.repository) return [];
    const { stdout } = await git(this.#root.path, [
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    return stdout.split("\0").map((path) => path.replace(/\/$/, ""));
  }

  /** Entry by entry, so that caches are the copy's own, and a workspace's link leads to the copy's package. */
  async #linkPackages(from: string, to: string): Promise<void> {
    await mkdir(to);
    for (const entry of await readdir(from, { withFileTypes: true })) {
      const [inner, link] = [join(from, entry.name), join(to, entry.name)];
      if (CACHE.test(entry.name)) continue;
      if (entry.isDirectory() && /^@|^\.bin$/.test(entry.name)) await this.#linkPackages(inner, link);
      // Tools such as Prisma generate code into folders like these.
      else if (entry.isDirectory() && /^\.(?!pnpm|store|bun)/.test(entry.name))
        await cp(inner, link, { recursive: true });
      else await (entry.isSymbolicLink() ? this.#copyLink(inner, link) : symlink(inner, link, "junction"));
    }
  }

  async #linkEnvironment(from: string, to: string): Promise<void> {
    await symlink(from, to, "junction");
    const sites = (await readdir(join(from, "lib")).catch(() => [])).map((version) =>
      join(from, "lib", version, "site-packages"),
    );
    const entries = await Promise.all(
      [...sites, join(from, "Lib", "site-packages")].map((site) => readdir(site).catch(() => [])),
    );
    this.#hasEditableInstall ||= entries.flat().some((name) => /\.(?:pth|egg-link)$/.test(name));
  }

  async #copyLink(from: string, to: string): Promise<void> {
    const target = resolve(dirname(from), await readlink(from));
    const inner = within(this.#root.path, target);
    await symlink(inner === undefined ? target : join(this.path, inner), to);
  }

  /** For a root that is one package of a larger repository. */
  async #linkPackagesAbove(): Promise<void> {
    const { path, repository = path } = this.#root;
    for (
      let folder = dirname(path);
      within(repository, folder) !== undefined && folder !== dirname(folder);
      folder = dirname(folder)
    ) {
      const packages = join(folder, "node_modules");
      if (await stat(packages).catch(() => undefined))
        return this.#linkPackages(packages, join(dirname(this.path), "node_modules"));
    }
  }
}
