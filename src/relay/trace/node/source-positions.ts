import { Buffer } from "node:buffer";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Function as FunctionNode } from "@babel/types";
import { encode } from "@jridgewell/sourcemap-codec";
import { AnyMap, decodedMappings, type SourceMapSegment, type TraceMap } from "@jridgewell/trace-mapping";
import { findProjectPath } from "../../debug/own-code.ts";
import { endOffset, startOffset } from "../../syntax/javascript/tree.ts";
import { TEST_CODE } from "../plan.ts";
import { readText } from "./files.ts";
import type { Insertions } from "./insertions.ts";

const MAP_COMMENT = /\/\/[#@] sourceMappingURL=(?:data:[^,\s]*base64,([\w+/=]+)|(\S+\.map))\s*(?:\/\/.*\s*)*[\s;})]*$/;
/** How far before the end of a script the function that a runner wrapped it in can end. */
const WRAPPER_TAIL = /^[\s;})]{0,6}$/;
const COMMENT_LINE = /^\s*(?:$|\/\/|\/\*(?!.*\*\/\s*\S)|\*(?:\s|\/|$))/;

interface Place {
  file: string;
  line: number;
}

/** Where each part of the code that runs came from, through its source map if it has one. */
export class SourcePositions {
  readonly #root: string;
  readonly #code: string;
  readonly #isWrapped: boolean;
  readonly #lineStarts: number[] = [0];
  readonly #map: TraceMap | undefined;
  readonly #sourceLines = new Map<number, string[]>();
  readonly #inlineMap: string | undefined;
  /** Undefined for what is not the project's, such as a bundled dependency. */
  readonly #files: (string | undefined)[];

  /** With `isWrapped`, a runner has put a function around the file's code. */
  constructor(root: string, file: string, code: string, isWrapped: boolean) {
    this.#root = root;
    this.#code = code;
    this.#isWrapped = isWrapped;
    for (const { index } of code.matchAll(/\n/g)) this.#lineStarts.push(index + 1);
    const [, inline, beside] = MAP_COMMENT.exec(code.slice(code.lastIndexOf(" sourceMappingURL=") - 3)) ?? [];
    const mapFile = beside ? resolve(dirname(file), beside) : file;
    const json = inline ? Buffer.from(inline, "base64").toString() : beside && readText(mapFile);
    this.#inlineMap = inline;
    this.#map = json ? AnyMap(json) : undefined;
    const sources = this.#map?.resolvedSources.map((source) =>
      source.startsWith("file:") ? fileURLToPath(source) : resolve(dirname(mapFile), source),
    );
    // A tool that compiles one file at a time may name it from any folder.
    const files = inline && sources?.length === 1 && readText(sources[0] ?? "") === undefined ? [file] : sources;
    this.#files = (files ?? (this.#matchesLineCount(file) ? [file] : [])).map(
      (each) => findProjectPath(root, each) && each,
    );
  }

  /** The place of the code at `start` or, if the map skips that, of the first code before `end`. */
  find(start: number, end: number = start + 1): Place | undefined {
    const index = this.#lineIndex(start);
    if (!this.#map) return this.#files[0] ? { file: this.#files[0], line: index + 1 } : undefined;
    const lineStart = this.#lineStarts[index] ?? 0;
    const segments = decodedMappings(this.#map)[index] ?? [];
    const at = countBefore(segments.length, (each) => (segments[each]?.[0] ?? 0) + lineStart <= start);
    const [before, after] = [segments[at - 1], segments[at]];
    const isExact = before && before[0] + lineStart === start;
    const segment = !isExact && after && after[0] + lineStart < end ? after : before;
    const file = segment && segment.length !== 1 ? this.#files[segment[1]] : undefined;
    return segment && segment.length !== 1 && file
      ? { file, line: this.#skipComments(segment[1], segment[2]) + 1 }
      : undefined;
  }

  findFunction(node: FunctionNode): (Place & { endLine: number; isTest: boolean }) | undefined {
    // A method is placed by its parameters, as a function expression is, and not by its key.
    const start = "key" in node ? this.#code.indexOf("(", endOffset(node.key)) : startOffset(node);
    const place = this.isWrapper(node) ? undefined : this.find(start, endOffset(node));
    if (!place) return undefined;
    const endLine = Math.max(place.line, this.find(endOffset(node) - 1)?.line ?? 0);
    return { ...place, endLine, isTest: TEST_CODE.test(findProjectPath(this.#root, place.file) ?? "") };
  }

  isWrapper(node: FunctionNode): boolean {
    const [start, end] = [startOffset(node), endOffset(node)];
    return this.#isWrapped && this.#lineIndex(start) === 0 && WRAPPER_TAIL.test(this.#code.slice(end, end + 7));
  }

  indexOf(file: string): number {
    return this.#files.indexOf(file);
  }

  /** The code with the insertions, and its inline source map moved to match, so that stack traces keep their lines. */
  rewrite(insertions: Insertions): string {
    const code = insertions.applyTo(this.#code);
    if (!this.#map || !this.#inlineMap) return code;
    const added = insertions.sorted;
    let next = 0;
    const moved = decodedMappings(this.#map).map((segments, index) => {
      const lineStart = this.#lineStarts[index] ?? 0;
      let shift = 0;
      return segments.map((segment): SourceMapSegment => {
        for (let each = added[next]; each && each.at <= lineStart + segment[0]; each = added[++next]) {
          if (each.at >= lineStart) shift += each.text.length;
        }
        const copy: SourceMapSegment = [...segment];
        copy[0] += shift;
        return copy;
      });
    });
    const { version, sources, sourcesContent, sourceRoot, names } = this.#map;
    const json = JSON.stringify({ version, sources, sourcesContent, sourceRoot, names, mappings: encode(moved) });
    const at = code.lastIndexOf(this.#inlineMap);
    return code.slice(0, at) + Buffer.from(json).toString("base64") + code.slice(at + this.#inlineMap.length);
  }

  /** Babel maps a statement that follows a comment to that comment. */
  #skipComments(source: number, index: number): number {
    const lines = this.#sourceLines.get(source) ?? this.#map?.sourcesContent?.[source]?.split("\n") ?? [];
    this.#sourceLines.set(source, lines);
    let at = index;
    while (COMMENT_LINE.test(lines[at] ?? "end")) at++;
    return at;
  }

  /** Code that was compiled without a map has lines of its own, which would be reported as the file's. */
  #matchesLineCount(file: string): boolean {
    const lines = readText(file)?.split("\n").length;
    return lines !== undefined && Math.abs(lines - this.#lineStarts.length) <= 2;
  }

  #lineIndex(offset: number): number {
    return countBefore(this.#lineStarts.length, (each) => (this.#lineStarts[each] ?? 0) <= offset) - 1;
  }
}

/** How many of `length` sorted items satisfy `isBefore`. */
function countBefore(length: number, isBefore: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
