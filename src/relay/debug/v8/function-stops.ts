import type { AnyNode, Function as FunctionNode, Node } from "acorn";
import { ancestor, full } from "acorn-walk";
import type { SourceFunction } from "../functions/source-function.ts";
import { parseScript } from "./first-statement.ts";
import type { Location, Position } from "./protocol.ts";

type Place = SourceFunction["body"];
type Possible = Location & { type?: string | undefined };

/** Evaluating one of these early could give another value than the program's own evaluation, or change something. */
const NOT_REPEATABLE = /^(?:Call|New|TaggedTemplate|Import|Await|Yield|Assignment|Update)Expression$/;

/** Where a function's calls can be seen to start and to return. */
export interface FunctionStops {
  entry: Location;
  /** The function begins with a loop, so a call passes `entry` on each turn. */
  isEntryRepeated: boolean;
  /** A call also returns at `entry`, which is then not among `returns`. */
  isEntryReturn: boolean;
  returns: Location[];
  /** The returns that come before the value is worked out, each with its code if that can be run early. */
  early: { location: Location; code: string | undefined }[];
}

export interface Compiled {
  node: FunctionNode;
  /** It has no braces, and is the whole body of an arrow function. */
  isCurried: boolean;
}

/** The function in a script that `wanted` was compiled to. `toSource` maps a position into the file of `wanted`. */
export function findCompiled(
  script: string,
  wanted: SourceFunction,
  toSource: (position: Position) => Place | undefined,
): Compiled | undefined {
  const program = parseScript(script);
  const found: (Compiled & { place: Place })[] = [];
  // A compiler need not map the brace that opens a body, which then counts as part of the signature before it.
  const visit = (node: FunctionNode, _state: unknown, ancestors: AnyNode[]): void => {
    const place = toSource(startOf(node.body));
    if (!place || compare(wanted.start, place) > 0 || compare(place, wanted.body) > 0) return;
    found.push({ node, place, isCurried: node.expression && ancestors.at(-2)?.type === "ArrowFunctionExpression" });
  };
  if (program) ancestor(program, { Function: visit });
  return found.sort((a, b) => compare(b.place, a.place))[0];
}

/** `locations` are all those of the function's own body, in order. */
export function chooseStops(script: string, compiled: Compiled, locations: Possible[]): FunctionStops | undefined {
  const [first] = locations;
  if (!first) return undefined;
  let loop: AnyNode | undefined;
  // A walk reaches an outer loop after those within it.
  full(compiled.node.body, (node) => {
    if (/^(?:For|While|DoWhile)/.test(node.type) && holds(node, first)) loop = node;
  });
  // What a `for` evaluates before its first turn runs once.
  const once = loop?.type === "ForStatement" ? loop.init : loop && "right" in loop ? loop.right : undefined;
  const entry = once && locations.find((location) => holds(once, location));

  const early = listUnseenReturns(compiled).flatMap(({ statement, value }) => {
    const location = locations.find((each) => holds(statement, each));
    return location ? { location, code: value ? readRepeatable(script, value) : "undefined" } : [];
  });
  const seen = compiled.isCurried ? [] : locations.filter(({ type }) => type === "return");
  const exits = [...seen, ...early.map(({ location }) => location)];
  const start = entry ?? first;
  return {
    entry: start,
    isEntryRepeated: loop !== undefined && !entry,
    isEntryReturn: exits.includes(start),
    returns: exits.filter((location) => location !== start),
    early,
  };
}

/**
 * V8 has no place to stop at after a `return` that must first close an iterator or run a `finally`. Nor has it one
 * in `a => b => a + b`, where both functions end at the same place.
 */
function listUnseenReturns({ node: { body }, isCurried }: Compiled): { statement: Node; value: Node | undefined }[] {
  if (isCurried) return [{ statement: body, value: body }];
  const found: { statement: Node; value: Node | undefined }[] = [];
  ancestor(body, {
    ReturnStatement(statement, _state, ancestors) {
      const delays = (node: AnyNode): boolean =>
        node.type === "ForOfStatement" ||
        (node.type === "TryStatement" && statement.end <= (node.finalizer?.start ?? 0));
      const isNested = ancestors.some(({ type }) => type.includes("Function"));
      if (!isNested && ancestors.some(delays)) found.push({ statement, value: statement.argument ?? undefined });
    },
  });
  return found;
}

function readRepeatable(script: string, value: Node): string | undefined {
  let isRepeatable = true;
  full(value, ({ type }) => {
    if (NOT_REPEATABLE.test(type)) isRepeatable = false;
  });
  return isRepeatable ? `(${script.slice(value.start, value.end)})` : undefined;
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
