import { skipLines, splitAt } from "../../lines.ts";
import { type Cursor, type Format, toFinding } from "../format.ts";
import { EXCEPTION_WORDING, FRAME, parseFrame, parseTrace, TYPE, UNITY_FRAME } from "./trace.ts";

const MAX_MESSAGE_LINES = 40;

const NAMED = new RegExp(String.raw`(?<![\w.+])${TYPE}(?: \([\w, -]+\))?(?:: |:?$)`);
const INTRODUCTION = /^(?:Unhandled [Ee]xception[.:] |\[ERROR\] FATAL UNHANDLED EXCEPTION: )/;
const INNER = /^\s*---> /;
const RULE = /^\s*(?:--- .* ?---|<---|at \(wrapper .*|at lambda_method.*|at [^\s(]+\(.*\))$/;
/** An aggregate's other exceptions follow the whole trace of its first. */
const SIBLING = /^\s*---> \(Inner Exception #\d+\) /;

/** `Exception.ToString()`, whether the runtime or a logger called it. */
export const dotnetException: Format = {
  opening: FRAME,
  wording: EXCEPTION_WORDING,
  read(cursor) {
    const { lines, at } = cursor;
    const start = findHeader(cursor);
    const end = findStackEnd(lines, at);
    const first = (lines[start] ?? "").replace(INTRODUCTION, "");
    const header = start < at ? first.slice(Math.max(0, first.search(NAMED))) : first;
    const traces = splitAt(
      [header, ...lines.slice(start + 1, end)].map((line) => line.replace(/<---$/, "")),
      SIBLING,
    );
    return { findings: traces.map((trace) => toFinding("error", parseTrace(trace))), end };
  },
};

export const unityException: Format = { ...dotnetException, opening: UNITY_FRAME };

/** The nearest line above that names an outermost exception, or else the line just above. */
function findHeader({ lines, at, floor }: Cursor): number {
  for (let above = at - 1; above >= Math.max(floor, at - MAX_MESSAGE_LINES); above--) {
    const line = lines[above] ?? "";
    if (INTRODUCTION.test(line) || (NAMED.test(line) && !INNER.test(line))) return above;
  }
  return Math.max(floor, at - 1);
}

function findStackEnd(lines: readonly string[], at: number): number {
  const isStack = (line: string): boolean =>
    parseFrame(line.replace(/<---$/, "")) !== undefined || RULE.test(line) || SIBLING.test(line);
  let end = at;
  do end = skipLines(lines, end + 1, isStack);
  while (lines[end] === "" && SIBLING.test(lines[end + 1] ?? ""));
  return end;
}
