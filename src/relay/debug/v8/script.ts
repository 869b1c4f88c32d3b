import type { Function as FunctionNode, Node } from "@babel/types";
import * as z from "zod";
import { endOffset, hasNode, isFunction, parseScript, sliceNode, walk } from "../../syntax/javascript/tree.ts";
import type { SourceFunction } from "../../syntax/source-function.ts";
import type { Frame } from "../debuggee.ts";
import { urlToFile } from "./agent/settings.ts";
import { Handlers } from "./exceptions.ts";
import { OriginalNames, restoreImportNames } from "./names.ts";
import type { Origin } from "./origins.ts";
import type { Program } from "./program.ts";
import {
  type CallFrame,
  type Channel,
  formatLocation,
  Location,
  type Position,
  type ScriptParsed,
  ScriptSource,
} from "./protocol.ts";

type Place = SourceFunction["body"];
type Return = { statement: Node; value: Node | undefined };
type BreakLocation = Location & { type?: string | undefined };

/** Evaluating one of these early could give another value than the program's own evaluation, or change something. */
const NOT_REPEATABLE = /^(?:Call|OptionalCall|New|TaggedTemplate|Await|Yield|Assignment|Update)Expression$/;

/** Where a function's calls can be seen to start and to return. */
interface FunctionStops {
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

/** How far a breakpoint may slide from a line that has no code. */
const SLIDE_LINES = 30;

const Locations = z.object({ locations: z.array(Location.extend({ type: z.string().optional() })) });

/** One compiled script of one thread. Its map and text are fetched only if they come to be needed. */
export class Script {
  readonly id: string;
  readonly url: string;
  readonly isModule: boolean;
  readonly #parsed: ScriptParsed;
  readonly #channel: Channel;
  readonly #program: Program;
  #origin: Promise<Origin> | undefined;
  #names: Promise<OriginalNames | undefined> | undefined;
  #text: Promise<z.infer<typeof ScriptSource>> | undefined;
  #handlers: Promise<Handlers> | undefined;
  readonly #stops = new Map<SourceFunction, Promise<FunctionStops | undefined>>();

  constructor(parsed: ScriptParsed, channel: Channel, program: Program) {
    this.id = parsed.scriptId;
    this.url = parsed.url;
    this.isModule = parsed.isModule;
    this.#parsed = parsed;
    this.#channel = channel;
    this.#program = program;
  }

  getOrigin(): Promise<Origin> {
    this.#origin ??= this.#program.origins.find(this.#parsed);
    return this.#origin;
  }

  getNames(): Promise<OriginalNames | undefined> {
    this.#names ??= this.getOrigin().then(async ({ map }) =>
      map?.hasNames ? new OriginalNames(map, await this.#readSource()) : undefined,
    );
    return this.#names;
  }

  /** Makes an expression that is written for the source work in the generated code. */
  async translate(expression: string, at: Location): Promise<string> {
    if (!(await this.getOrigin()).map) return expression;
    const renamed = (await this.getNames())?.translate(expression, at) ?? expression;
    return restoreImportNames(renamed, await this.#readSource());
  }

  getHandlers(): Promise<Handlers> {
    this.#handlers ??= this.#readSource().then((source) => new Handlers(source));
    return this.#handlers;
  }

  /** The first place in own code that runs as it loads, if it does more than declare things. */
  async findEntry(): Promise<Location | undefined> {
    const { path, map } = await this.getOrigin();
    for (const start of listOpeningStatements(await this.#readSource())) {
      const file = map ? map.findOriginal(start)?.path : path;
      if (file && (await this.#program.visibleFiles.has(file))) return { scriptId: this.id, ...start };
    }
    return undefined;
  }

  /** A stack trace names a module by its URL, and CommonJS by its path. */
  isNamed(name: string): boolean {
    return name === this.url || name === urlToFile(this.url);
  }

  /** Undefined when the call is not in own code. */
  async describeFrame({ functionName, functionLocation, location }: CallFrame): Promise<Frame | undefined> {
    const { path, map } = await this.getOrigin();
    const unmapped = path && { path, line: location.lineNumber + 1, column: location.columnNumber + 1 };
    const place = map ? map.findOriginal(location) : unmapped;
    // esbuild maps the getters that it makes for exports to the very start of their file.
    if (!place || (map && functionName && place.line === 1 && place.column === 1)) return undefined;
    if (!(await this.#program.visibleFiles.has(place.path))) return undefined;
    const names = functionName && functionLocation ? await this.getNames() : undefined;
    const name = names && functionLocation ? names.findFunctionName(functionName, functionLocation) : functionName;
    return { ...place, name: name || "(anonymous)" };
  }

  /** The first place to stop on a line of `path`, which is this script or one of its sources, or else soon after it. */
  async findLineStop(
    path: string,
    line: number,
    isMapped: boolean,
  ): Promise<{ location: Location; line: number } | undefined> {
    const map = isMapped ? (await this.getOrigin()).map : undefined;
    const whole = { start: { lineNumber: line - 1 }, end: { lineNumber: line + SLIDE_LINES }, line: undefined };
    for (const range of map?.listRanges(path, line, line + SLIDE_LINES) ?? [whole]) {
      const within = { start: { scriptId: this.id, ...range.start }, end: { scriptId: this.id, ...range.end } };
      const [location] = (await this.#channel.ask("Debugger.getPossibleBreakpoints", within, Locations)).locations;
      if (location) return { location, line: range.line ?? location.lineNumber + 1 };
    }
    return undefined;
  }

  /** Where the calls of a function of `path` start and return. Undefined if a compiler has left none of it. */
  findFunctionStops(wanted: SourceFunction, path: string, isMapped: boolean): Promise<FunctionStops | undefined> {
    const stops = this.#stops.get(wanted) ?? this.#findStops(wanted, path, isMapped);
    this.#stops.set(wanted, stops);
    return stops;
  }

  /** At a stop that comes just before a function's result is worked out: code that gives it, if there is any. */
  async findReturnedCode(at: Location): Promise<string | undefined> {
    const early = (await Promise.all(this.#stops.values())).flatMap((stops) => stops?.early ?? []);
    return early.find(({ location }) => formatLocation(location) === formatLocation(at))?.code;
  }

  async #findStops(wanted: SourceFunction, path: string, isMapped: boolean): Promise<FunctionStops | undefined> {
    const map = isMapped ? (await this.getOrigin()).map : undefined;
    const compiled = findCompiled(await this.#readSource(), wanted, (position) => {
      if (!map) return { line: position.lineNumber + 1, column: position.columnNumber + 1 };
      const original = map.findOriginal(position);
      return original?.path === path ? original : undefined;
    });
    if (!compiled) return undefined;
    const within = { start: { scriptId: this.id, ...findStartPosition(compiled.node.body) }, restrictToFunction: true };
    const { locations } = await this.#channel.ask("Debugger.getPossibleBreakpoints", within, Locations);
    return chooseStops(await this.#readSource(), compiled, locations);
  }

  async #readSource(): Promise<string> {
    this.#text ??= this.#channel.ask("Debugger.getScriptSource", { scriptId: this.id }, ScriptSource);
    return (await this.#text).scriptSource;
  }
}

/**
 * Where the statements that run as a script loads begin, in order. After its own come those of its outermost
 * function, since a bundler or a test runner wraps everything in one.
 */
function listOpeningStatements(script: string): Position[] {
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
function findCompiled(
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
function chooseStops(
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
function listUnseenReturns({ node: { body }, isCurried }: CompiledFunction): Return[] {
  if (isCurried) return [{ statement: body, value: body }];
  const found: Return[] = [];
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

function findStartPosition({ loc }: Node): Position {
  return { lineNumber: (loc?.start.line ?? 1) - 1, columnNumber: loc?.start.column ?? 0 };
}

function containsPosition({ loc }: Node, { lineNumber, columnNumber }: Position): boolean {
  const place = { line: lineNumber + 1, column: columnNumber };
  return !!loc && compare(loc.start, place) <= 0 && compare(place, loc.end) < 0;
}

function compare(a: Place, b: Place): number {
  return a.line - b.line || a.column - b.column;
}
