import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ignoreFailure } from "../../core/failure.ts";
import { listFiles } from "../files/list-files.ts";
import { locate } from "../files/read-grant.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { readTextFile, type TextFile } from "../files/text-file.ts";
import { readStatus, type Status, UNTRACKED } from "../files/tree-state.ts";
import { listTrackedFiles } from "../git/ignored.ts";
import { configWithoutFilters, type GitConfig } from "../git/run.ts";
import type { Root } from "../root.ts";

/** Reads a checkout for one request. It caches the file list, git's status and each file, which many steps need. */
export class ProjectReader {
  readonly root: Root;
  /** Where the failing command ran, relative to the root. */
  readonly cwd: string;
  readonly #read = new Map<string, Promise<TextFile>>();
  #files: Promise<string[]> | undefined;
  #filtersOff: Promise<GitConfig> | undefined;
  #status: Promise<Status> | undefined;

  private constructor(root: Root, cwd: string) {
    this.root = root;
    this.cwd = cwd;
  }

  static async from(root: Root, cwd: string | undefined): Promise<{ project: ProjectReader; cwdIgnored?: string }> {
    const atRoot = new ProjectReader(root, "");
    if (cwd === undefined) return { project: atRoot };
    const place = await locate(root, cwd).catch(() => undefined);
    if (place && (await stat(place.realPath)).isDirectory()) return { project: new ProjectReader(root, place.path) };
    return { project: atRoot, cwdIgnored: "it is not a folder inside the project." };
  }

  filtersOff(): Promise<GitConfig> {
    this.#filtersOff ??= this.root.repository ? configWithoutFilters(this.root.path) : Promise.resolve({});
    return this.#filtersOff;
  }

  status(): Promise<Status> {
    this.#status ??= this.filtersOff().then((config) => readStatus(this.root, config));
    return this.#status;
  }

  files(): Promise<string[]> {
    this.#files ??= this.#list().then((paths) => paths.filter((path) => !isSecretPath(path)));
    return this.#files;
  }

  read(path: string): Promise<TextFile> {
    const file = this.#read.get(path) ?? readTextFile(this.root, path);
    this.#read.set(path, file);
    return file;
  }

  /** Those of the files that the read grant allows. */
  async readAllowed(paths: string[]): Promise<TextFile[]> {
    const files = await Promise.all([...new Set(paths)].map((path) => this.read(path).catch(ignoreFailure)));
    return files.filter((file) => file !== undefined);
  }

  /** What is at a path. Undefined outside the root and for secret files, as if nothing were there. */
  async findKind(path: string): Promise<"file" | "folder" | undefined> {
    const place = await locate(this.root, path).catch(ignoreFailure);
    const stats = place && (await stat(place.realPath).catch(() => undefined));
    return stats && (stats.isDirectory() ? "folder" : "file");
  }

  /** The names in a folder. Empty unless the folder is inside the root. */
  async listFolder(folder: string): Promise<string[]> {
    return (await this.findKind(folder)) === "folder" ? readdir(join(this.root.path, folder)).catch(() => []) : [];
  }

  async firstFile(paths: string[]): Promise<string | undefined> {
    for (const path of paths) if ((await this.findKind(path)) === "file") return path;
    return undefined;
  }

  /** If the status was fetched anyway, reusing it saves git a second walk of the tree. */
  async #list(): Promise<string[]> {
    const tracked = this.#status && (await listTrackedFiles(this.root));
    const status = tracked && (await this.#status?.catch(ignoreFailure));
    if (!tracked || !status) return listFiles(this.root);
    return [...status.changed.flatMap((file) => (file.status === UNTRACKED ? file.path : [])), ...tracked];
  }
}
