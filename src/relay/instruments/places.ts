import { quote } from "../../core/debug/quote.ts";
import { findMarkers, splitLines, withoutMarkers } from "../../core/instruments/markers.ts";
import { sealed } from "../../core/instruments/seal.ts";
import type { Root } from "../root.ts";
import { IS, type Language, type Reading, type Request } from "./languages/language.ts";

/** Comments that speak of the next line, and must stay beside it. */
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
export class Places {
  readonly count: number;
  readonly #source: Source;
  readonly #language: Language;
  readonly #reading: Reading;
  readonly #lines: string[];
  readonly #starts: number[] = [0];
  /** Those that carry on a marker which a formatter has spread out. */
  readonly #taken = new Set<number>();

  constructor(source: Source, language: Language, reading: Reading) {
    this.#source = source;
    this.#language = language;
    this.#reading = reading;
    this.#lines = splitLines(source.text);
    this.count = this.#lines.length;
    for (const line of this.#lines) this.#starts.push((this.#starts.at(-1) ?? 0) + line.length);
    for (const { first, last } of findMarkers(source.text))
      for (let index = first + 1; index <= last; index++) this.#taken.add(index + 1);
  }

  objectionAt(line: number): string | undefined {
    const content = this.#lines[line - 1] ?? "";
    if (content.trim() === "") return "is blank, so nothing runs there";
    if (this.#taken.has(line)) return "is inside another marker";
    return this.#reading.objectionAt((this.#starts[line - 1] ?? 0) + indentOf(content).length);
  }

  /** A string is the objection. */
  async insert(line: number, request: Request): Promise<Insertion | string> {
    const objection = this.objectionAt(line);
    if (objection) return objection;
    const { root, path, text: before } = this.#source;
    const language = this.#language;
    const lines = [...this.#lines];
    let at = line - 1;
    while (ABOUT_NEXT_LINE.test(lines[at - 1] ?? "") && this.#isComment(at)) at--;

    const statement = language.statement(request);
    const indent = this.#indentBefore(line);
    lines.splice(at, 0, indent + sealed(statement, request.id, language.commentStart) + this.#lineEndAt(at));
    const preamble = this.#reading.preamble?.(request.id);
    if (preamble) {
      const next = this.#starts.findIndex((start) => start > preamble.after);
      lines.splice(next, 0, preamble.code + this.#lineEndAt(next - 1));
      at++;
    }

    const text = lines.join("");
    const reading = language.read(text, path);
    if (typeof reading === "string") return `cannot take that statement, for then ${quote(reading, 300)}`;
    const isSound =
      reading.faults <= this.#reading.faults &&
      !reading.objectionAt(lines.slice(0, at).join("").length + indent.length) &&
      withoutMarkers(text).text === withoutMarkers(before).text;
    if (!isSound) return "cannot take that statement, for then the file would not parse as it did";
    const complaint = await language.compilerObjection?.(root, before, text);
    if (complaint) return `cannot take that statement, for then ${language.name} says: ${quote(complaint, 300)}`;
    return { text, line: at + 1, statement, linesAdded: lines.length - this.count };
  }

  /** And not the end of a string that looks like one. */
  #isComment(line: number): boolean {
    return this.objectionAt(line) === IS.inComment;
  }

  #indentBefore(line: number): string {
    const content = this.#lines[line - 1] ?? "";
    const own = indentOf(content);
    if (content[own.length] !== "}") return own;
    const inner = indentOf(this.#lines.slice(0, line - 1).findLast((other) => other.trim() !== "") ?? "");
    return inner.length > own.length ? inner : own + (/^\t/m.test(this.#source.text) ? "\t" : "  ");
  }

  /** The last line may have none. */
  #lineEndAt(index: number): string {
    const ended = [this.#lines[index], this.#lines[index - 1]].find((line) => line?.endsWith("\n"));
    return ended?.endsWith("\r\n") ? "\r\n" : "\n";
  }
}

function indentOf(line: string): string {
  return /^[ \t\f]*/.exec(line)?.[0] ?? "";
}
