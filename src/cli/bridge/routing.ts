import { realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { readConfig } from "../../client/config.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { isIgnored } from "../../relay/git/ignored.ts";
import { openRoot, type Root, relativeInside } from "../../relay/root.ts";
import { describeOutsider, findOutsider, findOwner, type Outsider } from "../checkouts/outsider.ts";
import { quoteForShell } from "../installation.ts";
import { isDebuggerTool } from "./catalogue.ts";
import { listOutgoing, needsRelay } from "./outgoing.ts";

/** The folders that the local client has open. Asking can cost a round trip, so it is done only when it matters. */
export type ClientFolders = () => Promise<string[]>;

const Text = z.string().min(1).optional().catch(undefined);
const Hints = z.object({
  project: Text,
  projectRoot: Text,
  filePath: Text,
  path: Text,
  cwd: Text,
  debugLogId: Text,
  sessionId: Text,
  session_id: Text,
  name: Text,
  files: z.array(Text).catch([]),
  target: z.object({ cwd: Text }).optional().catch(undefined),
});
const Handles = z.object({ debug_log_id: Text, sessionId: Text, session_id: Text, name: Text });

const LAST_TARGET = "target";

export interface Call {
  name: string;
  args: Record<string, unknown>;
  /** Setup's check of the connection. It starts no relay, so the gateway does not take it for an agent. */
  isCheck?: boolean;
}

/** With an `outsider`, the call goes to the private workspace instead of the team's, and no folder is served for it. */
export interface Destination {
  root: Root | undefined;
  outsider?: Outsider | undefined;
}

/**
 * Picks the checkout for a call. A follow-up names only an id, such as `debugLogId`, so the destination of each
 * returned id is remembered.
 */
export class CallRouter {
  readonly #folders: AllowedFolders;
  readonly #byHandle = new Map<string | undefined, Destination>();

  constructor(folders: AllowedFolders) {
    this.#folders = folders;
  }

  async findDestination(call: Call, clientFolders: ClientFolders): Promise<Destination> {
    const { name, debugLogId, sessionId, session_id } = Hints.parse(call.args);
    const id = debugLogId ?? sessionId ?? session_id;
    const followsTarget = isDebuggerTool(call.name) && !call.args.target && !call.args.attach;
    const earlier = this.#byHandle.get(followsTarget ? targetHandle(name) : id);
    if (earlier?.outsider && !needsRelay(call.name)) return earlier;

    const root = await this.#findRoot(call, (earlier?.outsider ?? earlier)?.root?.path, clientFolders);
    const outsider = root && (await findOutsider(root, listOutgoing(call)));
    if (!outsider) return { root };
    const problem = `${describeOutsider(outsider)} Nothing was sent.`;
    if (needsRelay(call.name)) throw new Failure("refused", `${problem} ${describeServing(outsider)}`);
    if (!earlier) return { root, outsider };
    const remedy = "Send it again without that checkout's text, or start anew for that checkout without the id.";
    throw new Failure("refused", `${problem} ${id} is the team's. ${remedy}`);
  }

  async #findRoot(
    { args }: Call,
    earlier: string | undefined,
    clientFolders: ClientFolders,
  ): Promise<Root | undefined> {
    const { project, projectRoot, filePath, path, cwd, files, target } = Hints.parse(args);
    const folder = projectRoot ?? earlier;
    if (folder) return this.#folders.requireRoot(folder, clientFolders);

    const called = project && (await this.#folders.findByName(project, clientFolders));
    if (called) return called;
    for (const place of [filePath, path, cwd, target?.cwd, files[0]]) {
      const root = place && (await this.#folders.findByPath(place, clientFolders));
      if (root) return root;
    }
    return this.#folders.findDefault(clientFolders);
  }

  recordHandles({ name: tool }: Call, destination: Destination, answer: unknown): void {
    const { name, ...ids } = Handles.safeParse(answer).data ?? {};
    const handles = tool === "reset" ? [LAST_TARGET, targetHandle(name)] : Object.values(ids);
    for (const handle of handles) if (handle) this.#byHandle.set(handle, destination);
  }
}

export function describeServing({ root }: Outsider): string {
  return `To work in it, pass it as projectRoot, once the user has run: dejabug allow --root ${quoteForShell(root.path)}`;
}

function targetHandle(name: string | undefined): string {
  return name ? `${LAST_TARGET} ${name}` : LAST_TARGET;
}

/** Finds the folder to serve a call from. An agent can name one, but only the user or their client can allow it. */
export class AllowedFolders {
  readonly #start: Root | undefined;
  readonly #isProject: boolean;
  /** Maps each folder that is allowed only by the config to the config entry that allows it. */
  readonly #listedAs = new Map<string, string>();

  /** Many clients start their servers in the home folder, where there is no `start`, or in a folder of their own. */
  constructor(start: Root | undefined, wasNamed: boolean) {
    this.#start = start;
    this.#isProject = wasNamed || start?.repository !== undefined;
  }

  async findDefault(clientFolders: ClientFolders): Promise<Root | undefined> {
    return this.#isProject ? this.#start : ((await openServable(await clientFolders()))[0] ?? this.#start);
  }

  /** Resolves a `projectRoot` argument, and refuses a folder that is not allowed. */
  async requireRoot(path: string, clientFolders: ClientFolders): Promise<Root> {
    const asked = resolve(this.#start?.path ?? "", path);
    const root = await this.#findContaining(asked, clientFolders);
    if (root) return root;
    // The message is the same whether or not the folder exists, so that an agent cannot probe the disk.
    const started = this.#start ? `It was started in ${this.#start.path}. ` : "";
    const remedy = `Only the user can add one, with: dejabug allow --root ${quoteForShell(asked)}`;
    throw new Failure("refused", `${asked} is not a folder that this server may use. ${started}${remedy}`);
  }

  /** Finds the allowed folder that holds a path. The path may be from another machine, so a miss is no error. */
  async findByPath(path: string, clientFolders: ClientFolders): Promise<Root | undefined> {
    const root = isAbsolute(path) ? await this.#findContaining(path, clientFolders).catch(ignoreFailure) : undefined;
    if (!root?.repository || root.path === this.#start?.path) return root;
    // An error in a submodule or a cloned dependency is one of the checkout that holds it.
    const config = await readConfig();
    const owner = config.grants?.[root.path] ? undefined : findOwner(config, root.path);
    if (!owner || owner.repository === root.repository) return root;
    return (await this.#findContaining(owner.path, clientFolders).catch(ignoreFailure)) ?? root;
  }

  /** Resolves a `project` argument, which an agent often gives as a folder's name. */
  async findByName(project: string, clientFolders: ClientFolders): Promise<Root | undefined> {
    const fits = (folder: string): boolean => basename(folder).toLowerCase() === basename(project).toLowerCase();
    if (this.#start && fits(this.#start.path)) return this.#start;
    const folder = Object.keys((await readConfig()).grants ?? {}).find(fits) ?? (await clientFolders()).find(fits);
    return folder ? this.findByPath(folder, clientFolders) : undefined;
  }

  /** The folders that were served because the config listed them, and that it lists no longer. */
  async listWithdrawn(): Promise<string[]> {
    if (this.#listedAs.size === 0) return [];
    const { grants = {} } = await readConfig();
    return [...this.#listedAs].filter(([, entry]) => !Object.hasOwn(grants, entry)).map(([folder]) => folder);
  }

  async #findContaining(path: string, clientFolders: ClientFolders): Promise<Root | undefined> {
    const real = await realpath(path).catch(() => undefined);
    if (!real) return undefined;
    const holdsPath = (folder: string): boolean => relativeInside(folder, real) !== undefined;
    const nearest = (roots: Root[]): Root | undefined =>
      roots.filter((root) => holdsPath(root.path)).sort((a, b) => b.path.length - a.path.length)[0];

    const listed = Object.keys((await readConfig()).grants ?? {}).filter(holdsPath);
    const own = nearest([...(this.#start ? [this.#start] : []), ...(await openServable(listed))]);
    const allowed = own ?? nearest(await openServable(await clientFolders()));
    const root = allowed && (await findCheckout(allowed, real));
    if (!root) return undefined;

    if (own && !this.#isInStart(own.path)) this.#listedAs.set(root.path, own.path);
    else this.#listedAs.delete(root.path);
    return root;
  }

  #isInStart(path: string): boolean {
    return this.#start !== undefined && relativeInside(this.#start.path, path) !== undefined;
  }
}

/** A repository inside an allowed folder, such as a worktree, is a checkout of its own. */
async function findCheckout(allowed: Root, path: string): Promise<Root | undefined> {
  if (allowed.path === path) return allowed;
  const { repository } = await openRoot((await stat(path)).isDirectory() ? path : dirname(path));
  if (!repository || !relativeInside(allowed.path, repository)) return allowed;
  // People git-ignore a nested clone to keep it private, but ignore a worktree only to keep `git status` clean.
  const isClone = (await stat(join(repository, ".git"))).isDirectory();
  return isClone && (await isIgnored(allowed, repository)) ? undefined : openRoot(repository);
}

/** Drops folders that cannot be served, such as the home folder, so that they allow nothing below them either. */
async function openServable(folders: string[]): Promise<Root[]> {
  const roots = await Promise.all(folders.map((folder) => openRoot(folder).catch(ignoreFailure)));
  return roots.filter((root) => root !== undefined);
}
