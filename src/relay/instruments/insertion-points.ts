import { quote } from "../../core/debug/quote.ts";
import { addChecksumComment, findMarkers, splitLines, withoutMarkers } from "../../core/instruments/markers.ts";
import type { Root } from "../root.ts";
import { type Language, LINE_PROBLEMS, type MarkerRequest, type ParsedFile } from "./languages/language.ts";

/** Comments that apply to the next line, such as `@ts-expect-error`, and must stay directly above it. */
const ABOUT_NEXT_LINE =
  /^\s*(?:\/\/\/(?!\s*<)|(?:\/\/|\/\*|#).*(?:@ts-(?:expect-error|ignore)|\b(?:disable|ignore)[- ]next|(?:biome|prettier|lint)-ignore))/;

export interface Insertion {
  text: string;
  /** Where the statement is in the new text. */
  line: number;
  statement: string;
  linesAdded: number;
}

export interface Source {
  root: Root;
  path: string;
  text: string;
}

/** A file's lines, numbered from 1, as places to put a statement before. */
export class InsertionPoints {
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
    lines.splice(
      at,
      0,
      indent + addChecksumComment(statement, request.id, language.commentStart) + this.#chooseLineEnd(at),
    );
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
