import { baseName, folderOf, isAbsolute } from "../paths/plain-path.ts";

/** Folders that say nothing about a file, and that one tool shows where another does not. */
const CONVENTIONAL = /^(?:src|lib|app|dist|build|out|tests?|spec|__tests__|\.{0,2})$/;
const BUNDLE_HASH = /[.-](?=[a-z-]{0,19}[A-Z\d])[\w-]{8,20}(?=(?:\.chunk)?\.(?:m?js|css)$)/;
const BUILD_OUTPUT = /(?:^|\/)(?:assets|static|chunks|dist|build)\//;
/** A file that goes by its folder's name, under a `src` too deep to be where someone keeps their checkouts. */
const NAMED_BY_FOLDER =
  /(?<!^\/usr|^(?:\w:)?\/(?:home|Users)\/[^/]{1,64}|^\/root|^)\/src\/.+\/(?:index|route|page|mod|__init__)\.\w+$/;
const IN_A_PACKAGE =
  /(?:^|\/)(?:internal|pkg|cmd|controllers|models|views|components|routes|features)\/(?:[^/]+\/)*?(?<identity>[^/]+\/[^/]+)$/;

/**
 * A name for a file that is the same in every checkout. Its folder is included only when the text
 * shows it to be inside the project, since otherwise it could be the checkout's own name.
 */
export function fileIdentity(file: string, otherFiles: readonly string[]): string {
  const name = BUILD_OUTPUT.test(file) ? baseName(file).replace(BUNDLE_HASH, "") : baseName(file);
  const folder = baseName(folderOf(file));
  return !CONVENTIONAL.test(folder) && isFolderInProject(file, otherFiles) ? `${folder}/${name}` : name;
}

/** The same for a tool that spells a path now relative and now absolute, where only a project's own layout is proof. */
export function identityOfTyped(file: string): string {
  return IN_A_PACKAGE.exec(file)?.groups?.identity ?? baseName(file);
}

function isFolderInProject(file: string, otherFiles: readonly string[]): boolean {
  if (!isAbsolute(file)) return !file.startsWith("../");
  const top = /^(?:\w:)?\/[^/]+\//.exec(file)?.[0] ?? file;
  const folder = `${folderOf(file)}/`;
  return NAMED_BY_FOLDER.test(file) || otherFiles.some((other) => other.startsWith(top) && !other.startsWith(folder));
}
