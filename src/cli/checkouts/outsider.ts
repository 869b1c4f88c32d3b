import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { findBoundWorkspace } from "../../client/binding.ts";
import { type Config, readConfig } from "../../client/config.ts";
import { isSubmodule } from "../../client/git-folder.ts";
import { PRIVATE } from "../../core/accounts/private.ts";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { findRepository, type Root, relativeInside, toRoot, tryRealPath } from "../../relay/root.ts";
import { findNamedPaths, unwrapPaths } from "./named-paths.ts";

/** Git clones that tools make for themselves, and that are nobody's project. */
const TOOL_CLONES: readonly RegExp[] = [
  /\/\.?(?:nvm|(?:py|rb|nod|go|j|pl|php|tf)env|asdf|rvm|sdkman|oh-my-zsh|homebrew|linuxbrew|flutter|vcpkg|emsdk)$/i,
  /\/\.(?:nvm|(?:py|rb|nod|go)env|asdf|rvm|cargo|pub-cache|oh-my-zsh|linuxbrew)\//,
  /\/(?:homebrew\/Library|\.cache\/(?:pre-commit|uv|pypoetry|bazel|torch)|fvm\/versions)\//i,
  /\/(?:node_modules|site-packages|\.?virtualenvs|bundler\/gems|SourcePackages\/checkouts)\//,
  // pytest keeps its last runs' temporary folders, with any repository that a test made there.
  /\/pytest-of-[^/]+\/pytest-\d+\//,
];
/** Where build tools clone a project's dependencies. */
const FETCHED = /(?:^|\/)(?:_?deps|\.build\/checkouts|\.terraform)\//;

/** What is about to be sent from a checkout. */
export interface Outgoing {
  /** Where the work was done. Relative paths start here. */
  cwd?: string | undefined;
  paths?: string[];
  commands?: string[];
  texts?: string[];
}

/** A checkout on this machine that does not share with `team`. */
export interface Outsider {
  root: Root;
  team: string;
}

/** For a team's checkout: another checkout that these words are about, and that the team must not hear of. */
export async function findOutsider(root: Root, outgoing: Outgoing): Promise<Outsider | undefined> {
  const config = await readConfig();
  const team = findBoundWorkspace(config, [root.path, root.repository]);
  if (team === PRIVATE) return undefined;
  for (const path of listPlaces(config, root, outgoing)) {
    const owner = findOwner(config, path);
    // The root may be one folder of its repository.
    if (!owner || owner.path === root.repository) continue;
    if (findBoundWorkspace(config, [owner.path, owner.repository]) !== team) return { root: owner, team };
  }
  return undefined;
}

export function describeOutsider({ root, team }: Outsider): string {
  return `This names ${root.path}, a checkout that is not shared with ${team}.`;
}

/** The checkout that a real path belongs to. A submodule or a cloned dependency belongs to the one around it. */
export function findOwner(config: Config, path: string): Root | undefined {
  const repository = findRepository(path);
  for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
    if (config.checkouts?.[folder]) return toRoot(folder, repository);
    if (folder === repository) break;
  }
  if (!repository) return undefined;
  const outer = findRepository(dirname(repository));
  const inner = (outer && relativeInside(outer, repository)) ?? "";
  const isPart = outer && (isSubmodule(outer, inner) || isDependency(`${inner}/`) || FETCHED.test(inner));
  if (isPart) return findOwner(config, dirname(repository));
  return TOOL_CLONES.some((clone) => clone.test(toSlashes(repository))) ? undefined : toRoot(repository, repository);
}

/** The real paths that say whose work this is. */
function listPlaces(config: Config, root: Root, outgoing: Outgoing): string[] {
  const { cwd = ".", paths = [], commands = [], texts = [] } = outgoing;
  const folder = resolveArgument(root.path, cwd);
  // Quotes may hold a name with spaces, or a whole command line.
  const words = commands.flatMap((command) => [...command.split(/["']/), ...command.split(/[\s"'=;&|()]+/)]);
  const operands = [...new Set(words)].map((word) => resolveArgument(folder, word)).filter((path) => existsSync(path));
  const given = [folder, root.path].flatMap((base) => paths.map((path) => resolveArgument(base, path)));
  const text = [folder, ...given, ...operands, ...commands, ...texts].join("\n");

  const [own, libraries] = [new Set<string>(), new Set<string>()];
  const repositories = new Map<string, string>();
  let namesOwnCode = false;
  for (const { existing, missing } of findNamedPaths(text, folder)) {
    const { path, place } = existing;
    if (namesOwnCode && own.has(place)) continue;
    const written = missing ? `${path.endsWith(sep) ? path : path + sep}${missing}` : path;
    const isLibrary = isInLibrary(place, toSlashes(written), repositories);
    (isLibrary ? libraries : own).add(place);
    namesOwnCode ||= !isLibrary && written !== folder && /\.\w/.test(written.slice(written.lastIndexOf(sep)));
  }
  // A trace of nothing but libraries belongs to the checkout that installed them.
  const installers = namesOwnCode ? [] : listTops(config, libraries);
  return listTops(
    config,
    [folder, ...own, ...installers].flatMap((path) => tryRealPath(path) ?? []),
  );
}

/** The nearest repository or bound folder around each path. No folder is looked at twice. */
function listTops({ checkouts }: Config, paths: Iterable<string>): string[] {
  const [seen, tops] = [new Set<string>(), new Set<string>()];
  for (const path of paths) {
    for (let folder = path; !seen.has(folder); folder = dirname(folder)) {
      seen.add(folder);
      if (!checkouts?.[folder] && !existsSync(join(folder, ".git"))) continue;
      tops.add(folder);
      break;
    }
  }
  return [...tops];
}

/** Judged from the repository's top, since people also keep repositories in a folder called `vendor`. */
function isInLibrary(place: string, written: string, repositories: Map<string, string>): boolean {
  if (/\/(?:node_modules|site-packages)(?:\/|$)/.test(written)) return true;
  if (!isDependency(written)) return false;
  const repository = repositories.get(place) ?? findRepository(place) ?? "";
  repositories.set(place, repository);
  return !repository || (written.length > repository.length && isDependency(written.slice(repository.length + 1)));
}

function resolveArgument(base: string, path: string): string {
  const plain = /^file:/.test(path) ? unwrapPaths(path).replace(/^\w* /, "") : path;
  return resolve(base, plain.replace(/^~(?=[/\\]|$)/, homedir));
}

function toSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}
