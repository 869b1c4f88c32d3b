import { baseName, isAbsolute, parentFolder } from "../paths/plain-path.ts";
import type { Frame } from "../recognition.ts";
import { toStableName } from "./bundles.ts";

/** Folders that say nothing about a file, and that one tool shows where another does not. */
const CONVENTIONAL = /^(?:src|lib|app|bin|scripts?|dist|build|out|tests?|spec|t|__tests__|\.{0,2})$/;

/** File names that a project repeats in many folders. */
const COMMON_FILE_NAME =
  /^(?:(?:index|route|page|mod|lib|__init__)\.\w+|meson\.build|CMakeLists\.txt|Makefile|BUILD|.+\.po)$/;
const IN_A_WORKSPACE = /(?:^|\/)(?:packages|apps|crates)\/(?<member>[^/]+)\/(?:src|lib)\/[^/]+$/;
/** Folders that occur inside a project. Directly under a home folder, the same names hold whole projects. */
const IN_A_PACKAGE =
  /(?<!^\/(?:home|Users|builds)\/[^/]{1,64})(?:^|\/)(?:internal|pkg|cmd|controllers|models|views|components|routes|features|src\/(?:main|test)\/\w+\/[^/]+)\/|(?:^|\/)lib\/[A-Z]\w*\/.*\.pm$/;
/** A `src` folder that is inside a project, unlike `~/src` or `/usr/src`, where people keep checkouts. */
const UNDER_SOURCES = /(?<!^\/usr|^(?:\w:)?\/(?:home|Users)\/[^/]{1,64}|^\/root|\/(?:go|dev|local)|^)\/src\/.+\//;

/**
 * A name for a file that is the same in every checkout. Its folder is included only when the text
 * shows it to be inside the project, since otherwise it could be the checkout's own name.
 * `isFolderUnreliable` says that another run may well spell the path without showing that.
 */
export function identifyFile(
  { file, folder: implied }: Frame,
  otherFiles: readonly string[],
  isFolderUnreliable: boolean,
): string {
  const name = toStableName(file);
  const isCommonName = COMMON_FILE_NAME.test(name);
  const member = isCommonName ? IN_A_WORKSPACE.exec(file)?.groups?.member : undefined;
  if (member) return `${member}/${name}`;

  const folder = baseName(implied ?? parentFolder(file));
  const isShown =
    implied !== undefined ||
    IN_A_PACKAGE.test(file) ||
    (isCommonName && UNDER_SOURCES.test(file)) ||
    ((isCommonName || !isFolderUnreliable) && isFolderInProject(file, otherFiles));
  return isShown && !CONVENTIONAL.test(folder) ? `${folder}/${name}` : name;
}

function isFolderInProject(file: string, otherFiles: readonly string[]): boolean {
  if (!isAbsolute(file)) return !file.startsWith("../");
  const top = /^(?:\w:)?\/[^/]+\//.exec(file)?.[0] ?? file;
  const folder = `${parentFolder(file)}/`;
  return otherFiles.some((other) => other.startsWith(top) && !other.startsWith(folder));
}
