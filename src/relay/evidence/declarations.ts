import { isTestFile, languageOfFile } from "../../core/errors/paths/file-kinds.ts";
import { literally } from "../../core/patterns/literally.ts";
import { folderOf } from "../../core/text/posix-path.ts";
import { isShort } from "./search.ts";

const KEYWORDS =
  "function|def|class|fn|fun|func|struct|enum|interface|type|trait|record|const|let|var|val|static|define";
const IDENTIFIER = /[A-Za-z_$][\w$]*/g;
const STRING_OR_COMMENT = /"[^"]*"|'[^']*'|\/\/.*|\s#.*/g;
const STATEMENT = /^\s*(?:return|if|else|for|while|switch|match|case|await|throw|new|catch)\b/;

/** Lines that declare one of these names, in most languages. It reads the same to `git grep -E` and to JavaScript. */
export function declarationPattern(names: string[]): string {
  const name = `(${names.map(literally).join("|")})`;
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
  return new RegExp(declarationPattern([name])).test(line);
}

export function namesIn(line = ""): string[] {
  return line.replace(STRING_OR_COMMENT, " ").match(IDENTIFIER) ?? [];
}

/** The files in `origin`'s language: those beside it first, and tests last. */
export function nearestFirst(paths: string[], origin: string): string[] {
  const familyOf = (path: string): string | undefined =>
    languageOfFile(path)?.replace("typescript", "javascript").replace("cpp", "c");
  const distance = (path: string): number => 2 * Number(isTestFile(path)) + Number(folderOf(path) !== folderOf(origin));
  return paths.filter((path) => familyOf(path) === familyOf(origin)).sort((a, b) => distance(a) - distance(b));
}
