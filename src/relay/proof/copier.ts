import { constants } from "node:fs";
import { copyFile, cp, lstat, mkdir, readdir, readlink, stat, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Failure } from "../../core/failure.ts";
import { git } from "../git/run.ts";
import { type Root, within } from "../root.ts";

const LIMIT = { files: 20_000, megabytes: 500 };
/** Ignored files up to this size are copied, as `.env` must be. */
const SETTING_BYTES = 1024 * 1024;
const INSTALLED = /^(?:node_modules|\.?venv|\.?env|vendor)$/;
const CACHE = /^(?:\.cache|\.vite.*|__pycache__|\.\w+_cache|\.git|target)$/;

/**
 * Copies a project to `path`. Installed packages are linked. Ignored build output is left out, since a link to it
 * would let a run overwrite the real thing, and a copy of it would be stale.
 */
export class Copier {
  /** Known once the copy is filled. */
  hasEditableInstall = false;
  readonly #root: Root;
  readonly #path: string;

  constructor(root: Root, path: string) {
    this.#root = root;
    this.#path = path;
  }

  async fill(): Promise<void> {
    const ignored = new Set(await this.#ignored());
    const room = { files: LIMIT.files, bytes: LIMIT.megabytes * 1024 * 1024 };
    const copyFolder = async (folder: string): Promise<void> => {
      await mkdir(join(this.#path, folder), { recursive: true });
      for (const name of await readdir(join(this.#root.path, folder))) {
        const path = folder ? `${folder}/${name}` : name;
        const [from, to] = [join(this.#root.path, path), join(this.#path, path)];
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
    this.hasEditableInstall ||= entries.flat().some((name) => /\.(?:pth|egg-link)$/.test(name));
  }

  async #copyLink(from: string, to: string): Promise<void> {
    const target = resolve(dirname(from), await readlink(from));
    const inner = within(this.#root.path, target);
    await symlink(inner === undefined ? target : join(this.#path, inner), to);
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
        return this.#linkPackages(packages, join(dirname(this.#path), "node_modules"));
    }
  }
}
