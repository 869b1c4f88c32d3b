import { AnyMap, decodedMappings, type SourceMapSegment, type TraceMap, traceSegment } from "@jridgewell/trace-mapping";
import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import type { Position } from "./protocol.ts";

const MAX_LINES = 2_000_000;

const Extent = z.object({
  mappings: z.string().optional(),
  get sections() {
    return z.array(z.object({ offset: z.object({ line: z.int().min(0) }), map: Extent })).optional();
  },
});
type Extent = z.infer<typeof Extent>;

interface Original {
  path: string;
  line: number;
  column: number;
}

export interface Range {
  start: Position;
  end: Position;
}

/** A name in the source, and where the generated code has it. */
interface NamedPosition extends Position {
  name: string;
}

/** A source map, both ways, in terms of the project's own files. Source lines and columns count from 1. */
export class SourceMap {
  readonly #map: TraceMap;
  readonly #paths: (string | undefined)[];

  /** `paths` has, for each of the map's sources, its root-relative path if it is own code. */
  constructor(map: TraceMap, paths: (string | undefined)[]) {
    this.#map = map;
    this.#paths = paths;
  }

  get paths(): string[] {
    return [...new Set(this.#paths.filter((path) => path !== undefined))];
  }

  get hasNames(): boolean {
    return this.#map.names.length > 0;
  }

  /** Undefined in a bundled dependency, or in code that the compiler made up. */
  findOriginal({ lineNumber, columnNumber }: Position): Original | undefined {
    const segment = traceSegment(this.#map, lineNumber, columnNumber);
    const path = segment && this.#findSourcePath(segment);
    return segment && segment.length !== 1 && path ? { path, line: segment[2] + 1, column: segment[3] + 1 } : undefined;
  }

  /** The stretches of generated code that come from lines `from` to `to` of a file, earliest source line first. */
  listRanges(path: string, from: number, to: number): (Range & { line: number })[] {
    const ranges: (Range & { line: number })[] = [];
    decodedMappings(this.#map).forEach((segments, lineNumber) => {
      let open: (typeof ranges)[number] | undefined;
      for (const segment of segments) {
        const line = segment.length !== 1 && this.#findSourcePath(segment) === path ? segment[2] + 1 : 0;
        if (open?.line === line) continue;
        const start = { lineNumber, columnNumber: segment[0] };
        if (open) open.end = start;
        open =
          line >= from && line <= to
            ? { line, start, end: { lineNumber: lineNumber + 1, columnNumber: 0 } }
            : undefined;
        if (open) ranges.push(open);
      }
    });
    return ranges.sort((a, b) => a.line - b.line);
  }

  *listNamesOnLine(lineNumber: number): Iterable<NamedPosition> {
    for (const segment of decodedMappings(this.#map)[lineNumber] ?? []) {
      const name = segment.length === 5 ? this.#map.names[segment[4]] : undefined;
      if (name) yield { name, lineNumber, columnNumber: segment[0] };
    }
  }

  #findSourcePath(segment: Readonly<SourceMapSegment>): string | undefined {
    return segment.length === 1 ? undefined : this.#paths[segment[1]];
  }
}

export function parseMap(text: string): TraceMap {
  // A server may put this before JSON, to keep it from being run as a script.
  const json = text.replace(/^\)\]\}'.*/, "");
  const extent = parseJson(Extent, json);
  if (extent && countLines(extent) > MAX_LINES)
    throw new Failure("too_large", "Its source map covers over two million lines.");
  try {
    if (extent) return AnyMap(json);
  } catch {
    // Reported below.
  }
  throw new Failure("invalid_argument", "Its source map is not valid.");
}

/** Each takes memory, and a section's offset can claim any number of them in a few bytes. */
function countLines({ mappings = "", sections = [] }: Extent): number {
  const own = mappings.length - mappings.replaceAll(";", "").length;
  return sections.reduce((most, { offset, map }) => Math.max(most, offset.line + countLines(map)), own);
}
