import { baseName, folderOf, isAbsolute } from "../paths/plain-path.ts";
import type { Frame } from "../recognition.ts";
import { stableName } from "./bundles.ts";

/** Folders that say nothing about a file, and that one tool shows where another does not. */
const CONVENTIONAL = /^(?:src|lib|app|bin|scripts?|dist|build|out|tests?|spec|t|__tests__|\.{0,2})$/;

/** Names that a project has many of, one to a folder. */
const ONE_OF_MANY =
  /^(?:(?:index|route|page|mod|lib|__init__)\.\w+|meson\.build|CMakeLists\.txt|Makefile|BUILD|.+\.po)$/;
const IN_A_WORKSPACE = /(?:^|\/)(?:packages|apps|crates)\/(?<member>[^/]+)\/(?:src|lib)\/[^/]+$/;
/** Layouts that occur inside a project, however the path to it is spelt. Straight under a home, they hold projects. */
const IN_A_PACKAGE =
  /(?<!^\/(?:home|Users|builds)\/[^/]{1,64})(?:^|\/)(?:internal|pkg|cmd|controllers|models|views|components|routes|features|src\/(?:main|test)\/\w+\/[^/]+)\/|(?:^|\/)lib\/[A-Z]\w*\/.*\.pm$/;
/** Under a `src` too deep to be where someone keeps their checkouts. */
const UNDER_SOURCES = /(?<!^\/usr|^(?:\w:)?\/(?:home|Users)\/[^/]{1,64}|^\/root|\/(?:go|dev|local)|^)\/src\/.+\//;

/**
 * A name for a file that is the same in every checkout. Its folder is included only when the text
 * shows it to be inside the project, since otherwise it could be the checkout's own name.
 * `isFolderDoubtful` says that another run may well spell the path without showing that.
 */
export function fileIdentity(
  { file, folder: implied }: Frame,
  otherFiles: readonly string[],
  isFolderDoubtful: boolean,
): string {
  const name = stableName(file);
  const isOneOfMany = ONE_OF_MANY.test(name);
  const member = isOneOfMany ? IN_A_WORKSPACE.exec(file)?.groups?.member : undefined;
  if (member) return `${member}/${name}`;

  const folder = baseName(implied ?? folderOf(file));
  const isShown =
    implied !== undefined ||
    IN_A_PACKAGE.test(file) ||
    (isOneOfMany && UNDER_SOURCES.test(file)) ||
    ((isOneOfMany || !isFolderDoubtful) && isFolderInProject(file, otherFiles));
  return isShown && !CONVENTIONAL.test(folder) ? `${folder}/${name}` : name;
}

function isFolderInProject(file: string, otherFiles: readonly string[]): boolean {
  if (!isAbsolute(file)) return !file.startsWith("../");
  const top = /^(?:\w:)?\/[^/]+\//.exec(file)?.[0] ?? file;
  const folder = `${folderOf(file)}/`;
  return otherFiles.some((other) => other.startsWith(top) && !other.startsWith(folder));
}
