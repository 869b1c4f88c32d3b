import type { Readable } from "node:stream";
import type { TraceMap } from "@jridgewell/trace-mapping";
import * as z from "zod";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import { parseJson } from "../../../core/json.ts";
import { parseMap } from "../../debug/v8/source-map.ts";
import type { ContentEncoding } from "../http/encodings.ts";
import { readUpTo, type Upstream } from "../http/upstream.ts";

const MAX_SCRIPT_BYTES = 32 * 1024 * 1024;

const MAX_KEPT_BYTES = 96 * 1024 * 1024;
const MAX_KEPT_SCRIPTS = 10_000;

interface CachedScript {
  script: Script;
  /** A page got these very bytes. Otherwise they were fetched afterwards, and are only the server's latest. */
  wasServed: boolean;
}

/** The scripts that pages are running, by path and query, so that a stack is mapped by the code that ran. */
export class ScriptCache {
  readonly #upstream: Upstream;
  /** Least recently used first. */
  readonly #kept = new Map<string, CachedScript>();
  /** Linked maps are fetched in turn, so as not to slow the page's own requests. */
  #fetching: Promise<unknown> = Promise.resolve();
  #bytes = 0;

  constructor(upstream: Upstream) {
    this.#upstream = upstream;
  }

  wants(path: string): boolean {
    return !isDependency(path) && !this.#kept.get(path)?.wasServed;
  }

  /** Copies a response as it passes. Its map is fetched at once, since the next edit will replace it. */
  keep(path: string, body: Readable, encoding: ContentEncoding): void {
    if (isDependency(path)) return;
    const decoder = encoding.decoder();
    // Not piped, so that the page never waits for the copy.
    body.on("data", (chunk) => decoder.destroyed || decoder.write(chunk));
    body.once("end", () => decoder.end()).once("error", (error) => decoder.destroy(error));
    decoder.on("error", () => undefined);
    readUpTo(decoder, MAX_SCRIPT_BYTES).then(
      (bytes) => {
        if (!bytes) return this.#forget(path);
        const script = this.#store(path, bytes, true);
        this.#fetching = this.#fetching.then(async () => {
          if (this.#kept.get(path)?.script === script) await script.fetchMap();
        });
      },
      () => undefined,
    );
  }

  async get(path: string): Promise<Script | undefined> {
    const kept = this.#kept.get(path);
    if (kept?.wasServed) return this.#store(path, kept.script.bytes, true);
    const bytes = await this.#upstream.fetch(path, MAX_SCRIPT_BYTES);
    // A page may have been served it meanwhile.
    const latest = this.#kept.get(path);
    return bytes && !latest?.wasServed ? this.#store(path, bytes, false) : latest?.script;
  }

  /** A module that webpack runs by `eval`, from the latest bundle or hot update that has it. */
  findEvalModule(address: string): Script | undefined {
    const latestFirst = [...this.#kept.values()].sort((a, b) => b.script.madeAt - a.script.madeAt);
    for (const { script } of latestFirst) {
      const module = script.findEvalModule(address);
      if (module) return module;
    }
    return undefined;
  }

  #store(path: string, bytes: Buffer, wasServed: boolean): Script {
    const known = this.#kept.get(path)?.script;
    const script = known?.bytes.equals(bytes) ? known : this.#newScript(path, bytes);
    this.#forget(path);
    this.#kept.set(path, { script, wasServed });
    this.#bytes += script.size;
    this.#trim();
    return script;
  }

  #newScript(path: string, bytes: Buffer): Script {
    const script: Script = new Script(path, bytes, async (mapPath) => {
      const map = await this.#upstream.fetch(mapPath, MAX_SCRIPT_BYTES);
      if (!map) return undefined;
      script.size += map.length;
      if (this.#kept.get(path)?.script === script) this.#bytes += map.length;
      this.#trim();
      return map;
    });
    return script;
  }

  #trim(): void {
    for (const path of this.#kept.keys()) {
      if (this.#bytes <= MAX_KEPT_BYTES && this.#kept.size <= MAX_KEPT_SCRIPTS) return;
      this.#forget(path);
    }
  }

  #forget(path: string): void {
    this.#bytes -= this.#kept.get(path)?.script.size ?? 0;
    this.#kept.delete(path);
  }
}

const MAP_COMMENT = "//# sourceMappingURL=";
/** A placeholder origin for resolving relative addresses. */
const SERVER = "http://server.invalid";

type Fetch = (path: string) => Promise<Buffer | undefined>;

/** One version of one script, with its source map. */
export class Script {
  readonly path: string;
  readonly bytes: Buffer;
  readonly madeAt = performance.now();
  /** With its linked map, once that is fetched. */
  size: number;
  readonly #fetch: Fetch;
  readonly #modules = new Map<string, Script>();
  #linked: Promise<Buffer | undefined> | undefined;
  #map: Promise<TraceMap | undefined> | undefined;

  constructor(path: string, bytes: Buffer, fetch: Fetch) {
    this.path = path;
    this.bytes = bytes;
    this.size = bytes.length;
    this.#fetch = fetch;
  }

  /** What the map's sources are relative to. */
  get base(): URL {
    return this.#mapAddress() ?? new URL(SERVER + this.path);
  }

  /** A map that is linked from anywhere but the dev server is left alone. */
  fetchMap(): Promise<Buffer | undefined> {
    const url = this.#mapAddress();
    this.#linked ??= url ? this.#fetch(url.pathname + url.search) : Promise.resolve(undefined);
    return this.#linked;
  }

  map(): Promise<TraceMap | undefined> {
    this.#map ??= this.fetchMap()
      .then((linked) => linked?.toString() ?? decodeInlineMap(this.#link()))
      .then((text) => (text ? parseMap(text) : undefined))
      .catch(() => undefined);
    return this.#map;
  }

  /** webpack writes each module as `eval("…")`, on one line, and ends the text with its address. */
  findEvalModule(address: string): Script | undefined {
    const known = this.#modules.get(address);
    const at = known ? -1 : this.bytes.lastIndexOf(`//# sourceURL=${address}\\n`);
    if (at < 0) return known;
    const end = this.bytes.indexOf("\n", at);
    const line = this.bytes.toString("utf8", this.bytes.lastIndexOf("\n", at) + 1, end < 0 ? undefined : end);
    const code = parseJson(z.string(), line.slice(line.indexOf('"'), line.lastIndexOf('"') + 1));
    if (code !== undefined) this.#modules.set(address, new Script("/", Buffer.from(code), this.#fetch));
    return this.#modules.get(address);
  }

  #link(limit = MAX_SCRIPT_BYTES): string {
    const at = this.bytes.lastIndexOf(MAP_COMMENT);
    const start = at + MAP_COMMENT.length;
    // In the middle of a line, the comment is inside a bundled module's string, and is not this script's.
    const isComment = at === 0 || /[\s;]/.test(this.bytes.toString("latin1", at - 1, at));
    return at >= 0 && isComment ? (/^\S*/.exec(this.bytes.toString("utf8", start, start + limit))?.[0] ?? "") : "";
  }

  #mapAddress(): URL | undefined {
    const link = this.#link(2_000);
    const url = link && URL.canParse(link, SERVER + this.path) ? new URL(link, SERVER + this.path) : undefined;
    return url?.origin === SERVER ? url : undefined;
  }
}

function decodeInlineMap(link: string): string | undefined {
  if (!link.startsWith("data:")) return undefined;
  const comma = link.indexOf(",");
  const data = link.slice(comma + 1);
  return link.slice(0, comma).endsWith(";base64") ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
}
