import type { AnyNode, Function as FunctionNode, Node } from "acorn";
import { full, simple } from "acorn-walk";
import type { SourceFunction } from "../functions/source-function.ts";
import { parseScript } from "./first-statement.ts";
import type { Location, Position } from "./protocol.ts";

type Place = SourceFunction["body"];

/** Where a function's calls can be seen to start and to return. */
export interface FunctionStops {
  entry: Location;
  /** The function begins with a loop, so a call passes `entry` on each turn. */
  isEntryRepeated: boolean;
  returns: Location[];
}

/** The function in a script that `wanted` was compiled to. `toSource` maps a position into the file of `wanted`. */
export function findCompiled(
  script: string,
  wanted: SourceFunction,
  toSource: (position: Position) => Place | undefined,
): FunctionNode | undefined {
  const program = parseScript(script);
  const found: { node: FunctionNode; place: Place }[] = [];
  // A compiler need not map the brace that opens a body, which then counts as part of the signature before it.
  const visit = (node: FunctionNode): void => {
    const place = toSource(startOf(node.body));
    if (place && compare(wanted.start, place) <= 0 && compare(place, wanted.body) <= 0) found.push({ node, place });
  };
  if (program) simple(program, { Function: visit });
  return found.sort((a, b) => compare(b.place, a.place))[0]?.node;
}

/** `locations` are all those of the function's own body, in order. */
export function chooseStops(
  { body }: FunctionNode,
  locations: (Location & { type?: string | undefined })[],
): FunctionStops | undefined {
  const [first] = locations;
  if (!first) return undefined;
  const returns = locations.filter(({ type }) => type === "return");
  let loop: AnyNode | undefined;
  // A walk reaches an outer loop after those within it.
  full(body, (node) => {
    if (/^(?:For|While|DoWhile)/.test(node.type) && holds(node, first)) loop = node;
  });
  // What a `for` evaluates before its first turn runs once.
  const once = loop?.type === "ForStatement" ? loop.init : loop && "right" in loop ? loop.right : undefined;
  const entry = once && locations.find((location) => holds(once, location));
  return { entry: entry ?? first, isEntryRepeated: loop !== undefined && !entry, returns };
}

export function startOf({ loc }: Node): Position {
  return { lineNumber: (loc?.start.line ?? 1) - 1, columnNumber: loc?.start.column ?? 0 };
}

function holds({ loc }: Node, { lineNumber, columnNumber }: Position): boolean {
  const place = { line: lineNumber + 1, column: columnNumber };
  return !!loc && compare(loc.start, place) <= 0 && compare(place, loc.end) < 0;
}

function compare(a: Place, b: Place): number {
  return a.line - b.line || a.column - b.column;
}
