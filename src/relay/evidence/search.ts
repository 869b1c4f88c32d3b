import { detectLanguage, isDependency, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import { parentFolder } from "../../core/text/posix-path.ts";
import { isSecretPath } from "../files/secret-files.ts";
import type { TextFile } from "../files/text-file.ts";
import { git } from "../git/run.ts";
import type { ProjectReader } from "./project-reader.ts";

/** Without git, each file has to be read here. */
const SCANNED_FILES = 300;
const COMMON_HITS = 20;
const SETTINGS = /(?<!lock)\.(?:json|ya?ml|toml|ini|cfg|properties|mk)$|(?:^|\/)(?:Makefile|Dockerfile|Procfile)$/;
const BUILT = /(?:^|\/)(?:dist|build|coverage)\/|\.min\.\w+$/;

/** The project's source files with a line that matches. `pattern` must mean the same to POSIX and to JavaScript. */
export async function findFilesMatching(
  pattern: string,
  project: ProjectReader,
  { ignoreCase = false, isWanted = isSource } = {},
): Promise<string[]> {
  const regex = new RegExp(pattern, ignoreCase ? "i" : "");
  const confirmMatches = async (paths: string[]): Promise<string[]> =>
    (await project.readAllowed(paths))
      .filter(({ lines }) => lines.some((line) => isShort(line) && regex.test(line)))
      .map(({ path }) => path);
  if (!project.root.repository) return confirmMatches((await project.files()).filter(isWanted).slice(0, SCANNED_FILES));

  const flags = ["-l", "-z", "-I", "-E", "--untracked", "--no-color", "--no-textconv", "--no-recurse-submodules"];
  const args = ["grep", ...flags, "--no-full-name", ...(ignoreCase ? ["-i"] : []), "-e", pattern];
  const hits = (await git(project.root.path, args)).stdout.split("\0").filter(isWanted);
  // git searches unredacted text, so a caller could guess a secret piece by piece from its hits. They are therefore
  // confirmed in the redacted text, unless there are so many that the text cannot be a secret.
  return hits.length > COMMON_HITS ? hits : confirmMatches(hits);
}

export function isSource(path: string): boolean {
  return detectLanguage(path) !== undefined && isOwn(path);
}

export function isSourceOrSetting(path: string): boolean {
  return isSource(path) || (SETTINGS.test(path) && isOwn(path));
}

function isOwn(path: string): boolean {
  return !isDependency(path) && !BUILT.test(path) && !isSecretPath(path);
}

/** A longer line is generated, and slow to match. */
export function isShort(line: string): boolean {
  return line.length <= 300;
}

const KEYWORDS =
  "function|def|class|fn|fun|func|struct|enum|interface|type|trait|record|const|let|var|val|static|define";
const IDENTIFIER = /[A-Za-z_$][\w$]*/g;
const REFERENCE = /(?<member>(?<!\.)\.\s*)?(?<chain>[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*)/g;
/** Reserved in some language. `function (a) {` and `async def` would pass for declarations of them. */
const RESERVED = new Set(
  `${KEYWORDS.replaceAll("|", " ")} and assert async await break case catch continue default defer del delete elif else
  except export extends false False final finally for from func impl import instanceof lambda match mut new nil None not
  null private protected pub public raise range return self Self super switch this throw throws true True try typeof
  undefined use void where while with yield`.split(/\s+/),
);
const IMPORT_BY_CALL = /=\s*(?:require|await import)\(/;
const STRING_OR_COMMENT = /"[^"]*"|'[^']*'|\/\/.*|\s#.*/g;
/** A template string, whose `${` would look like a method's opening brace. */
const TEMPLATE = /`[^`]*`/g;
const STATEMENT = /^\s*(?:return|if|else|for|while|switch|match|case|await|throw|new|catch)\b/;

/** Matches lines that declare one of these names, in most languages. It suits `git grep -E` and JavaScript alike. */
export function buildDeclarationPattern(names: string[]): string {
  const name = `(${names.map(escapeRegExp).join("|")})`;
  return [
    // After a keyword, and Go's receiver.
    `(^|[^A-Za-z0-9_])(${KEYWORDS})[ *]+(\\([^)]*\\) )?${name}([^A-Za-z0-9_]|$)`,
    // A method or a C function, with its opening brace.
    `^([^=(){};.]*[ *&\t])?${name}\\([^;]*\\)[^;=]*\\{`,
    // A Python constant, or a CommonJS export.
    `^((module\\.)?exports\\.)?${name}(: [^=]*)? = `,
  ].join("|");
}

export function declares(line: string, name: string): boolean {
  if (!isShort(line) || !line.includes(name) || STATEMENT.test(line)) return false;
  return new RegExp(buildDeclarationPattern([name])).test(line.replace(TEMPLATE, "``"));
}

/** The line that declares a name. Local variables and imports do not count. */
export function findDeclaration({ lines }: TextFile, name: string, { isTopLevel = false } = {}): number | undefined {
  const tooDeep = isTopLevel ? /^\s/ : /^\s+(?:const|let|var|val) /;
  const isReExport = (line: string): boolean =>
    IMPORT_BY_CALL.test(line) || /^(?:import|export (?:type )?[{*])/.test(line);
  return lines.findIndex((line) => declares(line, name) && !tooDeep.test(line) && !isReExport(line)) + 1 || undefined;
}

export function isReserved(name: string): boolean {
  return RESERVED.has(name);
}

/** Each name in a line with the members used on it: `cart.total` is `["cart", "total"]`, and `().total` `["", "total"]`. */
export function listReferences(line = ""): string[][] {
  const matches = [...line.replace(STRING_OR_COMMENT, " ").matchAll(REFERENCE)];
  return matches.map(({ groups: { member, chain = "" } = {} }) => [...(member ? [""] : []), ...listNames(chain)]);
}

export function listNames(line = ""): string[] {
  return line.replace(STRING_OR_COMMENT, " ").match(IDENTIFIER) ?? [];
}

/** The files in `origin`'s language: those beside it first, and tests last. */
export function sortNearestFirst(paths: string[], origin: string): string[] {
  const toFamily = (path: string): string | undefined =>
    detectLanguage(path)?.replace("typescript", "javascript").replace("cpp", "c");
  const distance = (path: string): number =>
    2 * Number(isTestFile(path)) + Number(parentFolder(path) !== parentFolder(origin));
  return paths.filter((path) => toFamily(path) === toFamily(origin)).sort((a, b) => distance(a) - distance(b));
}
