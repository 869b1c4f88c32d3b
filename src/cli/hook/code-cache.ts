import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { hookCachePath } from "../../client/config-path.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/** Loads CommonJS bundles with V8's cached compilation, which Node 20 lacks. It saves about 20 ms on a lookup. */
export class CachedBundles {
  readonly #folder: string;
  readonly #loaded: { script: Script; cachePath: string; cachedDepth: number }[] = [];
  readonly #exports = new Map<string, object>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  readonly require = (name: string): ReturnType<typeof require> => {
    // These take milliseconds to load, and most calls use nothing of theirs. Only named imports of them will work.
    if (name.endsWith("/promises")) return new Proxy({}, { get: (_, member) => require(name)[member] });
    if (!name.startsWith("./")) return require(name);
    if (!this.#exports.has(name)) this.#exports.set(name, this.#load(join(this.#folder, name)));
    return this.#exports.get(name);
  };

  /** V8 compiles only the functions that run, so a call that went deeper than the cached one replaces it. */
  save(depth: number): void {
    try {
      for (const { script, cachePath, cachedDepth } of this.#loaded)
        if (depth > cachedDepth) writeCache(cachePath, Buffer.concat([Buffer.of(depth), script.createCachedData()]));
    } catch {
      // Without a cache the hook is only slower.
    }
  }

  #load(filename: string): object {
    // V8 checks its own version and flags, but of the source only its length.
    const { ino, ctimeMs } = statSync(filename);
    const cachePath = hookCachePath(`${basename(filename)}-${ino}-${ctimeMs}-${process.version}.v8`);
    const cache = readCache(cachePath);
    const source = `(function (module, require) {${readFileSync(filename, "utf8")}\n})`;
    const script = new Script(source, { filename, cachedData: cache?.subarray(1) });
    this.#loaded.push({ script, cachePath, cachedDepth: script.cachedDataRejected ? -1 : (cache?.[0] ?? -1) });
    const bundle = { exports: {} };
    script.runInThisContext()(bundle, this.require);
    return bundle.exports;
  }
}

function readCache(path: string): Buffer | undefined {
  try {
    // The cache is run as code and may be in a shared folder, so it must belong to this user.
    const { uid } = lstatSync(path);
    return uid === (process.geteuid?.() ?? uid) ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(path: string, bytes: Buffer): void {
  const [folder, draft] = [dirname(path), `${path}.${process.pid}`];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // V8 does not validate a cache, so a reader must never see a partly written one.
  writeFileSync(draft, bytes, { mode: 0o600, flush: true });
  renameSync(draft, path);
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(other).mtimeMs > KEPT_MS) rmSync(other, { force: true });
  }
}
