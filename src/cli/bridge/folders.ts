import { realpath, stat } from "node:fs/promises";
import { dirname, isAbsolute, resolve } from "node:path";
import { readConfig } from "../../client/config.ts";
import { Failure, unlessDefect } from "../../core/failure.ts";
import { openRoot, type Root, within } from "../../relay/root.ts";
import { quoted } from "../installation.ts";

/** The folders that the local client has open. Asking can cost a round trip, so it is done only when it matters. */
export type ClientFolders = () => Promise<string[]>;

/** Which folder a call is served from. An agent can name one, and only the user or their client can allow it. */
export class Folders {
  readonly #start: Root | undefined;
  readonly #isProject: boolean;
  /** For each folder that only the config allows, the entry that does. */
  readonly #listedAs = new Map<string, string>();

  /** Many clients start their servers in the home folder, where there is no `start`, or in a folder of their own. */
  constructor(start: Root | undefined, wasNamed: boolean) {
    this.#start = start;
    this.#isProject = wasNamed || start?.repository !== undefined;
  }

  async usual(ofClient: ClientFolders): Promise<Root | undefined> {
    return this.#isProject ? this.#start : ((await opened(await ofClient()))[0] ?? this.#start);
  }

  /** For `projectRoot`. */
  async named(path: string, ofClient: ClientFolders): Promise<Root> {
    const asked = resolve(this.#start?.path ?? "", path);
    const root = await this.#holding(asked, ofClient);
    if (root) return root;
    // The same words whether or not it exists, so that the rest of the disk cannot be explored by guessing.
    throw new Failure(
      "refused",
      `${asked} is not a folder that this server may use. ${this.#start ? `It was started in ${this.#start.path}. ` : ""}Only the user can add one, with: dejabug allow --root ${quoted(asked)}`,
    );
  }

  /** For a file's path, which may well be from another machine. */
  async ofFile(path: string): Promise<Root | undefined> {
    if (!isAbsolute(path) || this.#isInStart(path)) return undefined;
    return this.#holding(dirname(path), async () => []).catch(unlessDefect);
  }

  /** The folders that were served because the config listed them, and that it lists no longer. */
  async withdrawn(): Promise<string[]> {
    if (this.#listedAs.size === 0) return [];
    const { grants = {} } = await readConfig();
    return [...this.#listedAs].filter(([, entry]) => !Object.hasOwn(grants, entry)).map(([folder]) => folder);
  }

  async #holding(path: string, ofClient: ClientFolders): Promise<Root | undefined> {
    const real = await realpath(path).catch(() => undefined);
    if (!real) return undefined;
    const nearest = (roots: Root[]): Root | undefined =>
      roots.filter((root) => within(root.path, real) !== undefined).sort((a, b) => b.path.length - a.path.length)[0];

    const listed = Object.keys((await readConfig()).grants ?? {}).filter(
      (folder) => within(folder, real) !== undefined,
    );
    const own = nearest([...(this.#start ? [this.#start] : []), ...(await opened(listed))]);
    const allowed = own ?? nearest(await opened(await ofClient()));
    if (!allowed) return undefined;

    const root = await checkoutIn(allowed, real);
    if (own && !this.#isInStart(own.path)) this.#listedAs.set(root.path, own.path);
    else this.#listedAs.delete(root.path);
    return root;
  }

  #isInStart(path: string): boolean {
    return this.#start !== undefined && within(this.#start.path, path) !== undefined;
  }
}

/** A repository inside an allowed folder, such as a worktree, is a checkout of its own. */
async function checkoutIn(allowed: Root, path: string): Promise<Root> {
  if (allowed.path === path) return allowed;
  const { repository } = await openRoot((await stat(path)).isDirectory() ? path : dirname(path));
  return repository && within(allowed.path, repository) ? openRoot(repository) : allowed;
}

/** A folder that could not be served, as the home folder cannot, allows nothing below it either. */
async function opened(folders: string[]): Promise<Root[]> {
  const roots = await Promise.all(folders.map((folder) => openRoot(folder).catch(unlessDefect)));
  return roots.filter((root) => root !== undefined);
}
