import { unescape as decodePath } from "node:querystring";
import { LEAST_UPPER_BOUND, originalPositionFor, sourceContentFor, type TraceMap } from "@jridgewell/trace-mapping";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { type FoundFile, type ProjectFiles, trimmedLines } from "./project-files.ts";
import type { Script, ScriptCache } from "./scripts.ts";

const MAX_FRAME_CHARS = 2_000;
const POSITION = String.raw`:(?<line>\d{1,9}):(?<column>\d{1,9})`;
const ADDRESS = String.raw`(?<address>(?:blob:)?[a-z][\w+.-]*:\/\/.*?)`;

const LAYOUTS: readonly RegExp[] = [
  // V8, in code that `eval` ran with no name of its own: the place is that of the call.
  // No part of it may overlap the next, or a line that only resembles it takes seconds to refuse.
  new RegExp(String.raw`^(?=.*\)$)\s*at (?<name>[^(]*)(?: \(eval at [^(]*)+ \(${ADDRESS}${POSITION}\).*\)$`),
  new RegExp(String.raw`^(?=.*\d\)$)\s*at (?<name>.*?) \(${ADDRESS}${POSITION}\)$`),
  new RegExp(String.raw`^\s*at (?<name>async )?${ADDRESS}${POSITION}$`),
  // Firefox in `eval`, and then Firefox and Safari
  new RegExp(String.raw`^(?<name>[^@:]*)@${ADDRESS} line (?<line>\d{1,9}) > .*$`),
  new RegExp(`^(?<name>[^@:]*)@${ADDRESS}${POSITION}$`),
  new RegExp(`^${ADDRESS}${POSITION}$`),
];

/** Each engine's way to say that a function has no name. Firefox calls a closure in `render` `render/<`. */
const NAMELESS = /<$|<anonymous>$|^(?:(?:global|module|eval) code|eval|async)$/;

/** Lines and columns count from 1. */
interface Frame {
  name: string;
  address: string;
  line: number;
  column: number;
}

export interface MappedFrame extends Frame {
  /** Set when it is the project's own code. `line` is left out when only the file is certain. */
  place?: { file: string; line?: number };
}

const MAX_SCRIPTS = 64;
/** Before the path come a project's name, or Next's layer in brackets. */
const WEBPACK = /^webpack(?:-internal)?:\/\/(?:.*?\/(?=\.\.?\/)|[^/]*\/)(?:\([\w-]+\)\/)?/;
const VITE_OWN = /\/@(?:vite\/|react-refresh|id\/)/;

/** Maps the frames of one report to the project's files. A frame that cannot be mapped keeps its served path. */
export class FrameMapper {
  readonly #scripts: ScriptCache;
  readonly #files: ProjectFiles;
  readonly #isOwn: (url: URL) => boolean;
  readonly #scriptAt = new Map<string, Promise<Script | undefined>>();
  readonly #found = new Map<string, Promise<FoundFile | undefined>>();
  readonly #mapped = new Map<string, Promise<MappedFrame>>();

  constructor(scripts: ScriptCache, files: ProjectFiles, isOwn: (url: URL) => boolean) {
    this.#scripts = scripts;
    this.#files = files;
    this.#isOwn = isOwn;
  }

  map(frame: Frame, pagePath: string): Promise<MappedFrame> {
    const plain = { ...frame, address: withoutQuery(frame.address) };
    return getOrCreate(this.#mapped, JSON.stringify(frame), () => this.#map(frame, pagePath).catch(() => plain));
  }

  async #map(frame: Frame, pagePath: string): Promise<MappedFrame> {
    const { address } = frame;
    if (WEBPACK.test(address)) {
      const path = withoutQuery(address.replace(WEBPACK, ""));
      const module = isDependency(path)
        ? undefined
        : await this.#script(address, async () => this.#scripts.findEvalModule(address));
      return this.#inScript(frame, path, module);
    }
    if (address.startsWith("blob:")) return { ...frame, address: "<anonymous>" };
    const url = new URL(address);
    if (!this.#isOwn(url)) return { ...frame, address: withoutQuery(address) };

    const path = decodePath(url.pathname);
    const served = url.pathname + url.search;
    // A script inside the page is not fetched: that would load the page again.
    const isInPage = url.pathname === pagePath && !url.searchParams.has("html-proxy");
    if (isInPage || VITE_OWN.test(path)) return { ...frame, address: path };
    const script = isDependency(path) ? undefined : await this.#script(served, () => this.#scripts.get(served));
    return this.#inScript(frame, path, script);
  }

  async #inScript(frame: Frame, path: string, script: Script | undefined): Promise<MappedFrame> {
    const map = await script?.map();
    const original = map && findOriginal(map, frame);
    if (script && map && original) {
      const source = toSourcePath(original.source, script.base);
      const found = await this.#find(source, () => sourceContentFor(map, original.source) ?? undefined);
      return attachPlace({ ...frame, address: source, line: original.line, column: original.column + 1 }, found, true);
    }

    const code = map ? undefined : script?.bytes;
    const found = await this.#find(path, () => code?.toString());
    const line = found?.isOwn && code ? await this.#sameLine(found.path, code.toString(), frame.line) : undefined;
    return attachPlace({ ...frame, address: path, line: line ?? frame.line }, found, line !== undefined);
  }

  /** With no map, finds the line by its text: at the same number, or else at the only line that matches. */
  async #sameLine(file: string, code: string, line: number): Promise<number | undefined> {
    const text = trimmedLines(code)[line - 1];
    const lines = await this.#files.readLines(file);
    if (!text || !lines.includes(text)) return undefined;
    if (lines[line - 1] === text) return line;
    return lines.indexOf(text) === lines.lastIndexOf(text) ? lines.indexOf(text) + 1 : undefined;
  }

  async #script(key: string, load: () => Promise<Script | undefined>): Promise<Script | undefined> {
    const hasRoom = this.#scriptAt.has(key) || this.#scriptAt.size < MAX_SCRIPTS;
    return hasRoom ? getOrCreate(this.#scriptAt, key, load) : undefined;
  }

  #find(path: string, content: () => string | undefined): Promise<FoundFile | undefined> {
    return getOrCreate(this.#found, path, () => this.#files.find(path, content()));
  }
}

function findOriginal(map: TraceMap, frame: Frame): { source: string; line: number; column: number } | undefined {
  const position = { line: frame.line, column: Math.max(0, frame.column - 1) };
  const before = originalPositionFor(map, position);
  const found = before.source === null ? originalPositionFor(map, { ...position, bias: LEAST_UPPER_BOUND }) : before;
  const { source, line, column } = found;
  return source === null || line === null ? undefined : { source, line, column };
}

function toSourcePath(source: string, base: URL): string {
  if (WEBPACK.test(source)) return withoutQuery(source.replace(WEBPACK, ""));
  if (/^[A-Za-z]:[\\/]/.test(source)) return source.replaceAll("\\", "/");
  return decodePath(new URL(source, base).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

function attachPlace(frame: Frame, found: FoundFile | undefined, isLineKnown: boolean): MappedFrame {
  const place = found?.isOwn ? { file: found.path, ...(isLineKnown && { line: frame.line }) } : undefined;
  return { ...frame, address: found?.path ?? frame.address, place };
}

function withoutQuery(address: string): string {
  return address.replace(/[?#].*/, "");
}

function getOrCreate<T>(known: Map<string, T>, key: string, make: () => T): T {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}

/** One line of `error.stack`, from any browser. */
export function parseFrame(text: string): Frame | undefined {
  if (text.length > MAX_FRAME_CHARS || !text.includes("://") || !/:\d+\)?$/.test(text)) return undefined;
  for (const layout of LAYOUTS) {
    const { name = "", address, line, column = 1 } = layout.exec(text)?.groups ?? {};
    if (address) return { name: plainName(name), address, line: Number(line), column: Number(column) };
  }
  return undefined;
}

function plainName(name: string): string {
  // Firefox puts what scheduled a call before a `*`, and the enclosing functions before a `/`.
  const own = name.trim().replace(/^.*\*/, "");
  // webpack names a module's function by its path.
  return NAMELESS.test(own) || own.includes("./") ? "" : own.replace(/^.*\//, "");
}

export function formatFrame({ name, address, line, column }: Frame): string {
  const place = `${address}:${line}:${column}`;
  return `    at ${name ? `${name} (${place})` : place}`;
}
