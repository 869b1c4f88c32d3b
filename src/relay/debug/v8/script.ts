import * as z from "zod";
import type { SourceFunction } from "../../syntax/source-function.ts";
import type { Frame } from "../debuggee.ts";
import { urlToFile } from "./agent/settings.ts";
import type { Channel } from "./channel.ts";
import {
  chooseStops,
  type FunctionStops,
  findCompiled,
  findStartPosition,
  listOpeningStatements,
} from "./function-stops.ts";
import { Handlers } from "./handlers.ts";
import { OriginalNames, restoreImportNames } from "./names.ts";
import type { Origin } from "./origins.ts";
import type { Program } from "./program.ts";
import { type CallFrame, formatLocation, Location, type ScriptParsed, ScriptSource } from "./protocol.ts";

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
