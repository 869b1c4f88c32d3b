import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import {
  addChecksumComment,
  CHECKSUM_COMMENT,
  findInstrumentLanguage,
  findMarkers,
  type LanguageName,
  splitLines,
  withoutMarkers,
} from "../../core/instruments/markers.ts";
import { printable } from "../../core/text/printable.ts";
import type { Root } from "../root.ts";
import { type Language, LINE_PROBLEMS, type MarkerRequest, type ParsedFile } from "./languages/language.ts";

/** Comments that apply to the next line, such as `@ts-expect-error`, and must stay directly above it. */
const ABOUT_NEXT_LINE =
  /^\s*(?:\/\/\/(?!\s*<)|(?:\/\/|\/\*|#).*(?:@ts-(?:expect-error|ignore)|\b(?:disable|ignore)[- ]next|(?:biome|prettier|lint)-ignore))/;

interface Insertion {
  text: string;
  /** Where the statement is in the new text. */
  line: number;
  statement: string;
  linesAdded: number;
}

interface Source {
  root: Root;
  path: string;
  text: string;
}

/** How far to look for another line, and how many to try in full, since each try parses the file again. */
const NEARBY = { lines: 200, tries: 4 };

/** Each parser is loaded when it is first needed. */
const LANGUAGES: Record<LanguageName, () => Promise<Language>> = {
  javascript: async () => (await import("./languages/javascript.ts")).javascript,
  python: async () => (await import("./languages/python.ts")).python,
  go: async () => (await import("./languages/go.ts")).go,
  rust: async () => (await import("./languages/rust.ts")).rust,
};

/** The text with a marker before one line. A refusal gives the cause, and a nearby line that would work. */
export async function insertMarker(source: Source, line: number, request: MarkerRequest): Promise<Insertion> {
  const { path, text } = source;
  const name = findInstrumentLanguage(path);
  if (!name) throw new Failure("unsupported", `${path} is not JavaScript, TypeScript, Python, Go or Rust.`);
  const language = await LANGUAGES[name]();
  requireExpression(language, path, "expression", request.expression);
  if (request.condition !== undefined) requireExpression(language, path, "condition", request.condition);

  const parsed = language.read(text, path);
  if (typeof parsed === "string") throw createInvalid(`${path} cannot be instrumented: ${quote(parsed, 300)}.`);
  const places = new InsertionPoints(source, language, parsed);
  if (line > places.count) throw createInvalid(`lineNumber is ${line}, but ${path} ends at line ${places.count}.`);
  const result = await places.insert(line, request);
  if (typeof result !== "string") return result;

  const distances = Array.from({ length: NEARBY.lines }, (_, index) => index + 1);
  const nearby = distances
    .flatMap((away) => [line + away, line - away])
    .filter((other) => !places.findLineProblem(other));
  let advice = "No line near it would do. debug_probe needs no edit.";
  for (const other of nearby.slice(0, NEARBY.tries)) {
    if (typeof (await places.insert(other, request)) === "string") continue;
    advice = `Line ${other} would do.`;
    break;
  }
  throw createInvalid(`Nothing was written: line ${line} of ${path} ${result}. ${advice}`);
}

function requireExpression(language: Language, path: string, argument: string, code: string): void {
  const problem =
    printable(code) !== code || code.includes("\n")
      ? "must be on one line, with no invisible characters"
      : CHECKSUM_COMMENT.test(code)
        ? "holds a marker of its own"
        : language.findExpressionProblem(code, path);
  if (problem) throw createInvalid(`Nothing was written: read as ${language.name}, the ${argument} ${problem}.`);
}

function createInvalid(message: string): Failure {
  return new Failure("invalid_argument", message);
}

/** A file's lines, numbered from 1, as places to put a statement before. */
class InsertionPoints {
  readonly count: number;
  readonly #source: Source;
  readonly #language: Language;
  readonly #parsed: ParsedFile;
  readonly #lines: string[];
  readonly #starts: number[] = [0];
  /** The continuation lines of markers that a formatter has wrapped. */
  readonly #taken = new Set<number>();

  constructor(source: Source, language: Language, parsed: ParsedFile) {
    this.#source = source;
    this.#language = language;
    this.#parsed = parsed;
    this.#lines = splitLines(source.text);
    this.count = this.#lines.length;
    for (const line of this.#lines) this.#starts.push((this.#starts.at(-1) ?? 0) + line.length);
    for (const { first, last } of findMarkers(source.text))
      for (let index = first + 1; index <= last; index++) this.#taken.add(index + 1);
  }

  findLineProblem(line: number): string | undefined {
    const content = this.#lines[line - 1] ?? "";
    if (content.trim() === "") return "is blank, so nothing runs there";
    if (this.#taken.has(line)) return "is inside another marker";
    return this.#parsed.findLineProblem((this.#starts[line - 1] ?? 0) + readIndent(content).length);
  }

  /** Returns the reason, as a string, if the line cannot take the marker. */
  async insert(line: number, request: MarkerRequest): Promise<Insertion | string> {
    const problem = this.findLineProblem(line);
    if (problem) return problem;
    const { root, path, text: before } = this.#source;
    const language = this.#language;
    const lines = [...this.#lines];
    let at = line - 1;
    while (ABOUT_NEXT_LINE.test(lines[at - 1] ?? "") && this.#isComment(at)) at--;

    const statement = language.buildStatement(request);
    const indent = this.#chooseIndent(line);
    const marker = addChecksumComment(statement, request.id, language.commentStart);
    lines.splice(at, 0, indent + marker + this.#chooseLineEnd(at));
    const preamble = this.#parsed.buildPreamble?.(request.id);
    if (preamble) {
      const next = this.#starts.findIndex((start) => start > preamble.after);
      lines.splice(next, 0, preamble.code + this.#chooseLineEnd(next - 1));
      at++;
    }

    const text = lines.join("");
    const parsed = language.read(text, path);
    if (typeof parsed === "string") return `cannot take that statement, for then ${quote(parsed, 300)}`;
    const isIntact =
      parsed.syntaxErrors <= this.#parsed.syntaxErrors &&
      !parsed.findLineProblem(lines.slice(0, at).join("").length + indent.length) &&
      withoutMarkers(text).text === withoutMarkers(before).text;
    if (!isIntact) return "cannot take that statement, for then the file would not parse as it did";
    const compileError = await language.findCompilerProblem?.(root, before, text);
    if (compileError) return `cannot take that statement, for then ${language.name} says: ${quote(compileError, 300)}`;
    return { text, line: at + 1, statement, linesAdded: lines.length - this.count };
  }

  /** Asks the parser, since a line inside a string can look like a comment. */
  #isComment(line: number): boolean {
    return this.findLineProblem(line) === LINE_PROBLEMS.inComment;
  }

  #chooseIndent(line: number): string {
    const content = this.#lines[line - 1] ?? "";
    const own = readIndent(content);
    if (content[own.length] !== "}") return own;
    const inner = readIndent(this.#lines.slice(0, line - 1).findLast((other) => other.trim() !== "") ?? "");
    return inner.length > own.length ? inner : own + (/^\t/m.test(this.#source.text) ? "\t" : "  ");
  }

  /** The file's last line may have no line end, so the one before it is tried too. */
  #chooseLineEnd(index: number): string {
    const ended = [this.#lines[index], this.#lines[index - 1]].find((line) => line?.endsWith("\n"));
    return ended?.endsWith("\r\n") ? "\r\n" : "\n";
  }
}

function readIndent(line: string): string {
  return /^[ \t\f]*/.exec(line)?.[0] ?? "";
}
