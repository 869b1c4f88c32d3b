import { isAbsolute, posix } from "node:path";
import { unescape as decodePath } from "node:querystring";
import { LEAST_UPPER_BOUND, originalPositionFor, sourceContentFor, type TraceMap } from "@jridgewell/trace-mapping";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { toResult } from "../../../core/failure.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { splitLines } from "../../../core/text/lines.ts";
import { findOwnPath } from "../../debug/own-code.ts";
import { groupByName } from "../../files/file-finder.ts";
import { listFiles } from "../../files/list-files.ts";
import { locate, readListed } from "../../files/read-grant.ts";
import { isSecretPath } from "../../files/secret-files.ts";
import type { Root } from "../../root.ts";
import type { Script, ScriptCache } from "./scripts.ts";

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
      const load = async (): Promise<Script | undefined> => this.#scripts.findEvalModule(address);
      const module = isDependency(path) ? undefined : await this.#script(address, load);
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
    const text = splitAndTrim(code)[line - 1];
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

/** One line of `error.stack`, from any browser. */
export function parseFrame(text: string): Frame | undefined {
  if (text.length > MAX_FRAME_CHARS || !text.includes("://") || !/:\d+\)?$/.test(text)) return undefined;
  for (const layout of LAYOUTS) {
    const { name = "", address, line, column = 1 } = layout.exec(text)?.groups ?? {};
    if (address) return { name: simplifyName(name), address, line: Number(line), column: Number(column) };
  }
  return undefined;
}

function simplifyName(name: string): string {
  // Firefox puts what scheduled a call before a `*`, and the enclosing functions before a `/`.
  const own = name.trim().replace(/^.*\*/, "");
  // webpack names a module's function by its path.
  return NAMELESS.test(own) || own.includes("./") ? "" : own.replace(/^.*\//, "");
}

export function formatFrame({ name, address, line, column }: Frame): string {
  const place = `${address}:${line}:${column}`;
  return `    at ${name ? `${name} (${place})` : place}`;
}

const LIST_MS = 2_000;
const MAX_COMPARED = 20;

interface FoundFile {
  path: string;
  isOwn: boolean;
}

/** Finds the file that a dev server means. Its paths start from a root of its own, and perhaps with a base. */
export class ProjectFiles {
  readonly #root: Root;
  #listing: { at: number; byName: Promise<Map<string, string[]>> } | undefined;

  constructor(root: Root) {
    this.#root = root;
  }

  /** `content` is the file's text as the server had it, which tells files of the same name apart. */
  async find(spelling: string, content?: string): Promise<FoundFile | undefined> {
    const path = spelling.replace(/^.*?\/@fs(?:\/(?=[A-Za-z]:))?/, "");
    const dependency = /(?:^|\/)(node_modules\/(?!.*\/node_modules\/).*)/.exec(path)?.[1];
    if (dependency) return { path: dependency, isOwn: false };
    if (isAbsolute(path)) {
      const own = findOwnPath(this.#root, path);
      if (own && (await toResult(() => locate(this.#root, own))).ok) return { path: own, isOwn: true };
      if (path !== spelling) return undefined;
    }
    const best = await this.#bestMatch(posix.normalize(path).replace(/^(?:\.{0,2}\/)+/, ""), content);
    return best === undefined ? undefined : { path: best, isOwn: !isDependency(best) };
  }

  /** Trimmed. None, if the relay may not read the file. */
  readLines(path: string): Promise<string[]> {
    return readListed(this.#root, path).then(
      (bytes) => splitAndTrim(decodeText(bytes)),
      () => [],
    );
  }

  async #bestMatch(path: string, content: string | undefined): Promise<string | undefined> {
    const wanted = path.split("/").reverse();
    const sameName = (await this.#byName()).get(posix.basename(path).normalize()) ?? [];
    const candidates = sameName.flatMap((file) => {
      if (isSecretPath(file)) return [];
      const names = file.split("/").reverse();
      const differing = wanted.findIndex((name, depth) => name !== names[depth]);
      return { file, shared: differing < 0 ? wanted.length : differing };
    });
    const most = candidates.reduce((best, { shared }) => Math.max(best, shared), 0);
    const matches = candidates.filter(({ shared }) => shared === most).map(({ file }) => file);
    const isWhole = most === wanted.length;
    if (isWhole && matches.length === 1) return matches[0];
    if (content === undefined) return matches.find((file) => file === path);

    const served = splitAndTrim(content).filter(Boolean);
    const compared = await Promise.all(
      matches.slice(0, MAX_COMPARED).map(async (file) => {
        const lines = new Set((await this.readLines(file)).filter(Boolean));
        const common = new Set(served.filter((line) => lines.has(line))).size;
        return { file, likeness: common / Math.max(1, lines.size, new Set(served).size) };
      }),
    );
    const [best] = compared.sort((a, b) => b.likeness - a.likeness);
    return best && best.likeness >= (isWhole ? Number.MIN_VALUE : 0.5) ? best.file : undefined;
  }

  #byName(): Promise<Map<string, string[]>> {
    if (!this.#listing || performance.now() - this.#listing.at > LIST_MS)
      this.#listing = { at: performance.now(), byName: listFiles(this.#root).then(groupByName, () => new Map()) };
    return this.#listing.byName;
  }
}

function splitAndTrim(text: string): string[] {
  return splitLines(text).map((line) => line.trim());
}
