import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { Failure } from "../../../core/failure.ts";
import { isLoopback } from "../../../core/loopback.ts";
import { decodeText } from "../../../core/text/decode.ts";
import { FileFinder } from "../../files/file-finder.ts";
import { MAX_MAP_BYTES, readSourceMap } from "../../files/read-grant.ts";
import type { Root } from "../../root.ts";
import { request } from "../../run/request.ts";
import { findOwnPath } from "../own-code.ts";
import { urlToFile } from "./agent/settings.ts";
import type { ScriptParsed } from "./protocol.ts";
import { parseMap, SourceMap } from "./source-map.ts";

/** Which of the project's files a script is, or was built from. With neither, it is not own code. */
export interface Origin {
  path: string | undefined;
  map?: SourceMap;
  /** Why the map that it names is of no use, as a sentence. */
  mapProblem?: string;
}

const BUNDLER_PREFIX = /^webpack[\w-]*:\/\/[^/]*\/(?:\([\w-]+\)\/)?|^turbopack:\/\/\/\[project\]\//;

/** Maps scripts to the project's files. A source map's `sourcesContent` is never used: sources are read from disk. */
export class ScriptOrigins {
  readonly #root: Root;
  readonly #cwd: string;
  readonly #finder: FileFinder;

  /** A bundler's paths are relative to `cwd`. */
  constructor(root: Root, cwd: string) {
    this.#root = root;
    this.#cwd = cwd;
    this.#finder = new FileFinder(root);
  }

  async find({ url, sourceMapURL }: ScriptParsed): Promise<Origin> {
    const path = await this.#resolveSource(url, url);
    const isVirtual = isServed(url) || BUNDLER_PREFIX.test(url);
    if (!sourceMapURL || (isVirtual ? isDependency(url) : !path)) return { path };
    try {
      const { text, base } = await this.#read(sourceMapURL, url);
      const traced = parseMap(text);
      const sources = traced.sources.map((source) =>
        this.#resolveSource(applySourceRoot(traced.sourceRoot, source ?? ""), base),
      );
      const map = new SourceMap(traced, await Promise.all(sources));
      if (map.paths.length > 0) return { path, map };
      return { path, mapProblem: "Its source map names no file of this project." };
    } catch (error) {
      if (error instanceof Failure) return { path, mapProblem: error.message };
      throw error;
    }
  }

  /** `base` is the URL that the map's sources are relative to. */
  async #read(mapUrl: string, scriptUrl: string): Promise<{ text: string; base: string }> {
    if (mapUrl.startsWith("data:")) {
      const comma = mapUrl.indexOf(",");
      const data = mapUrl.slice(comma + 1);
      const isBase64 = mapUrl.slice(0, comma).endsWith(";base64");
      return { text: isBase64 ? Buffer.from(data, "base64").toString() : percentDecode(data), base: scriptUrl };
    }
    const url = URL.parse(mapUrl, scriptUrl);
    const file = url && urlToFile(url.href);
    if (file) return { text: decodeText(await readSourceMap(this.#root, file)), base: url.href };
    if (!url || !isServed(scriptUrl) || url.origin !== new URL(scriptUrl).origin) {
      throw new Failure("refused", "Its source map is on another host, so the relay will not fetch it.");
    }
    const { status, body } = await request(url, { maxBytes: MAX_MAP_BYTES });
    if (status === 200) return { text: body, base: url.href };
    throw new Failure("not_found", `The server answers ${status} for its source map.`);
  }

  async #resolveSource(source: string, base: string): Promise<string | undefined> {
    if (source === "" || source.startsWith("node:")) return undefined;
    const inBundle = source.replace(BUNDLER_PREFIX, "");
    if (isServed(base) && !source.startsWith("file:")) {
      const served = URL.parse(inBundle, inBundle === source ? base : new URL(base).origin);
      return served ? this.#resolveServed(served.pathname) : undefined;
    }
    const folder = inBundle === source ? dirname(urlToFile(base) ?? join(this.#cwd, "script")) : this.#cwd;
    // Tools disagree on whether a source is a path or a URL.
    const spellings = [urlToFile(source) ?? inBundle, percentDecode(inBundle).replace(/\?.*/, "")];
    return spellings.map((spelling) => this.#findExisting(resolve(folder, spelling))).find(Boolean);
  }

  /** A dev server's paths start wherever it was told to serve from. */
  async #resolveServed(pathname: string): Promise<string | undefined> {
    const spelling = percentDecode(pathname).replace(/^\/@fs\//, "/");
    if (isDependency(spelling) || spelling.startsWith("/@")) return undefined;
    const file = spelling.endsWith("/") ? `${spelling}index.html` : spelling;
    const found = await this.#finder.find({ file: this.#findExisting(file) ?? file.slice(1) }).catch(() => undefined);
    return found && findOwnPath(this.#root, join(this.#root.path, found.path));
  }

  #findExisting(file: string): string | undefined {
    const path = findOwnPath(this.#root, file);
    return path && existsSync(file) ? path : undefined;
  }
}

function isServed(url: string): boolean {
  return url.startsWith("http://") && isLoopback(URL.parse(url)?.hostname ?? "");
}

function applySourceRoot(sourceRoot: string | undefined, source: string): string {
  return sourceRoot && !/^(?:\/|[\w-]+:)/.test(source) ? `${sourceRoot.replace(/\/$/, "")}/${source}` : source;
}
