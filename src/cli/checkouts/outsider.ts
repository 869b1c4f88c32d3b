import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { findBoundWorkspace } from "../../client/binding.ts";
import { type Config, readConfig } from "../../client/config.ts";
import { isSubmodule } from "../../client/git-folder.ts";
import { PRIVATE } from "../../core/accounts/private.ts";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { findRepository, type Root, relativeInside, toRoot, tryRealPath } from "../../relay/root.ts";
import { findNamedPaths, unwrapPaths } from "./named-paths.ts";

/** Version managers, package caches and SDKs that install themselves as git clones. */
const TOOLCHAIN =
  /\/\.?(?:nvm|(?:py|rb|nod|go|j|pl|php|tf)env|asdf|rvm|sdkman|oh-my-zsh|homebrew|linuxbrew|flutter|vcpkg|emsdk)$|\/(?:\.(?:nvm|(?:py|rb|nod|go)env|asdf|cargo|pub-cache|oh-my-zsh|linuxbrew)|homebrew\/Library|\.cache\/(?:pre-commit|uv)|fvm\/versions|node_modules|site-packages)\//i;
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
  for (const path of new Set(listPlaces(root, outgoing))) {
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
  return TOOLCHAIN.test(toSlashes(repository)) ? undefined : toRoot(repository, repository);
}

/** The real paths that say whose work this is. */
function listPlaces(root: Root, { cwd = ".", paths = [], commands = [], texts = [] }: Outgoing): string[] {
  const folder = resolveArgument(root.path, cwd);
  // Quotes may hold a name with spaces, or a whole command line.
  const words = commands.flatMap((command) => [...command.split(/["']/), ...command.split(/[\s"'=;&|()]+/)]);
  const operands = [...new Set(words)].map((word) => resolveArgument(folder, word)).filter((path) => existsSync(path));
  const given = [folder, root.path].flatMap((base) => paths.map((path) => resolveArgument(base, path)));
  const text = [folder, ...given, ...operands, ...commands, ...texts].join("\n");

  const [own, libraries] = [new Set<string>(), new Set<string>()];
  let namesOwnCode = false;
  for (const { existing, missing, isRelative } of findNamedPaths(text, folder)) {
    // `Cannot find module '../utils'` is not about a neighbouring repository of that name.
    if (isRelative && (missing || !statSync(existing, { throwIfNoEntry: false })?.isFile())) continue;
    const written = join(existing, missing);
    const isLibrary = isInLibrary(existing, written);
    (isLibrary ? libraries : own).add(existing);
    namesOwnCode ||= !isLibrary && written !== folder && /\.\w/.test(written.slice(written.lastIndexOf(sep)));
  }
  // A trace of nothing but libraries belongs to the checkout that installed them.
  const installers = namesOwnCode ? [] : [...libraries].flatMap((path) => findRepository(path) ?? []);
  return [tryRealPath(folder) ?? [], ...[...own, ...installers].map((path) => tryRealPath(path) ?? [])].flat();
}

/** Judged from the repository's top, since people also keep repositories in a folder called `vendor`. */
function isInLibrary(existing: string, written: string): boolean {
  if (!isDependency(toSlashes(written))) return false;
  return (
    written.includes("node_modules") || isDependency(relativeInside(findRepository(existing) ?? sep, written) ?? "")
  );
}

function resolveArgument(base: string, path: string): string {
  const plain = /^file:/.test(path) ? unwrapPaths(path).replace(/^\w* /, "") : path;
  return resolve(base, plain.replace(/^~(?=[/\\]|$)/, homedir));
}

function toSlashes(path: string): string {
  return path.replaceAll(sep, "/");
}
