import type { TraceMap } from "@jridgewell/trace-mapping";
import * as z from "zod";
import { parseJson } from "../../../core/json.ts";
import { parseMap } from "../../debug/v8/parse-map.ts";

export const MAX_SCRIPT_BYTES = 32 * 1024 * 1024;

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
      .then((linked) => linked?.toString() ?? inlineText(this.#link()))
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

function inlineText(link: string): string | undefined {
  if (!link.startsWith("data:")) return undefined;
  const comma = link.indexOf(",");
  const data = link.slice(comma + 1);
  return link.slice(0, comma).endsWith(";base64") ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
}
