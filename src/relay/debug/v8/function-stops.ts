import type { Function as FunctionNode, Node } from "@babel/types";
import { endOffset, hasNode, isFunction, parseScript, sliceNode, walk } from "../../syntax/javascript/tree.ts";
import type { SourceFunction } from "../../syntax/source-function.ts";
import type { Location, Position } from "./protocol.ts";

type Place = SourceFunction["body"];
type BreakLocation = Location & { type?: string | undefined };

/** Evaluating one of these early could give another value than the program's own evaluation, or change something. */
const NOT_REPEATABLE = /^(?:Call|OptionalCall|New|TaggedTemplate|Await|Yield|Assignment|Update)Expression$/;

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

interface CompiledFunction {
  node: FunctionNode;
  /** It has no braces, and is the whole body of an arrow function. */
  isCurried: boolean;
}

/**
 * Where the statements that run as a script loads begin, in order. After its own come those of its outermost
 * function, since a bundler or a test runner wraps everything in one.
 */
export function listOpeningStatements(script: string): Position[] {
  const program = parseScript(script);
  if (!program) return [{ lineNumber: 0, columnNumber: 0 }];
  let wrapper: Node[] = [];
  // A walk reaches an outer function after those within it.
  walk(program, (node) => {
    if (isFunction(node)) wrapper = [node.body];
  });
  return [...program.body, ...wrapper].flatMap(listRunnableStarts);
}

function listRunnableStarts(node: Node): Position[] {
  if (node.type === "BlockStatement") return node.body.flatMap(listRunnableStarts);
  if (node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration")
    return node.declaration ? listRunnableStarts(node.declaration) : [];
  const onlyDeclares = /^(?:(?:Function|Class|Import|ExportAll)Declaration|EmptyStatement)$/.test(node.type);
  const hasNoValues = node.type === "VariableDeclaration" && node.declarations.every(({ init }) => !init);
  return onlyDeclares || hasNoValues ? [] : [findStartPosition(node)];
}

/** The function in a script that `wanted` was compiled to. `toSource` maps a position into the file of `wanted`. */
export function findCompiled(
  script: string,
  wanted: SourceFunction,
  toSource: (position: Position) => Place | undefined,
): CompiledFunction | undefined {
  const program = parseScript(script);
  const found: (CompiledFunction & { place: Place })[] = [];
  const visit = (node: Node, ancestors: Node[]): void => {
    if (!isFunction(node)) return;
    // A compiler need not map the brace that opens a body, which then counts as part of the signature before it.
    const place = toSource(findStartPosition(node.body));
    if (!place || compare(wanted.start, place) > 0 || compare(place, wanted.body) > 0) return;
    const isCurried = node.body.type !== "BlockStatement" && ancestors.at(-1)?.type === "ArrowFunctionExpression";
    found.push({ node, place, isCurried });
  };
  if (program) walk(program, visit);
  return found.sort((a, b) => compare(b.place, a.place))[0];
}

/** `locations` are all those of the function's own body, in order. */
export function chooseStops(
  script: string,
  compiled: CompiledFunction,
  locations: BreakLocation[],
): FunctionStops | undefined {
  const [first] = locations;
  if (!first) return undefined;
  let loop: Node | undefined;
  // A walk reaches an outer loop after those within it.
  walk(compiled.node.body, (node) => {
    if (/^(?:For|While|DoWhile)/.test(node.type) && containsPosition(node, first)) loop = node;
  });
  // What a `for` evaluates before its first turn runs once.
  const once = loop?.type === "ForStatement" ? loop.init : loop && "right" in loop ? loop.right : undefined;
  const entry = once && locations.find((location) => containsPosition(once, location));

  const early = listUnseenReturns(compiled).flatMap(({ statement, value }) => {
    const location = locations.find((each) => containsPosition(statement, each));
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
function listUnseenReturns({
  node: { body },
  isCurried,
}: CompiledFunction): { statement: Node; value: Node | undefined }[] {
  if (isCurried) return [{ statement: body, value: body }];
  const found: { statement: Node; value: Node | undefined }[] = [];
  walk(body, (statement, ancestors) => {
    if (statement.type !== "ReturnStatement" || ancestors.some(isFunction)) return;
    const delays = (node: Node): boolean =>
      node.type === "ForOfStatement" ||
      (node.type === "TryStatement" && endOffset(statement) <= (node.finalizer?.start ?? 0));
    if (ancestors.some(delays)) found.push({ statement, value: statement.argument ?? undefined });
  });
  return found;
}

function readRepeatable(script: string, value: Node): string | undefined {
  return hasNode(value, ({ type }) => NOT_REPEATABLE.test(type)) ? undefined : `(${sliceNode(script, value)})`;
}

export function findStartPosition({ loc }: Node): Position {
  return { lineNumber: (loc?.start.line ?? 1) - 1, columnNumber: loc?.start.column ?? 0 };
}

function containsPosition({ loc }: Node, { lineNumber, columnNumber }: Position): boolean {
  const place = { line: lineNumber + 1, column: columnNumber };
  return !!loc && compare(loc.start, place) <= 0 && compare(place, loc.end) < 0;
}

function compare(a: Place, b: Place): number {
  return a.line - b.line || a.column - b.column;
}
