import type { Readable } from "node:stream";
import { isDependency } from "../../../core/errors/paths/file-kinds.ts";
import type { ContentEncoding } from "../http/encodings.ts";
import { readUpTo, type Upstream } from "../http/upstream.ts";
import { MAX_SCRIPT_BYTES, Script } from "./script.ts";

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
