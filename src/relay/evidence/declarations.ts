import { detectLanguage, isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import { parentFolder } from "../../core/text/posix-path.ts";
import type { TextFile } from "../files/text-file.ts";
import { isShort } from "./search.ts";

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
  return [...line.replace(STRING_OR_COMMENT, " ").matchAll(REFERENCE)].map(
    ({ groups: { member, chain = "" } = {} }) => [...(member ? [""] : []), ...listNames(chain)],
  );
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
