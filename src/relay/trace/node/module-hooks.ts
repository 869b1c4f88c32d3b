// ES modules that Node loads itself. Each range of its versions offers another way to see their source.

import fs from "node:fs";
import Module, { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { TextDecoder, types } from "node:util";
import type { Plan } from "../plan.ts";
import { wrap } from "./compile-hooks.ts";
import { replaceFile } from "./files.ts";
import { isObject, read } from "./tests/listener.ts";
import { transform } from "./transform.ts";

/** jest and vitest compile the project's ES modules themselves, so a hook would only slow them. */
const OWN_LOADER = /[\\/]node_modules[\\/](?:\.bin[\\/])?(?:vitest|tinypool|jest(?:-cli|-worker)?)(?:[\\/]|$)/;
const LOADER_FLAG = /--(?:experimental-)?loader\b/;

/** `self` is this bundle's file, whose `load` runs in the loader's thread. */
export function hookModuleLoader(plan: Plan, self: string): void {
  const { register } = Module;
  if (OWN_LOADER.test(process.argv[1] ?? "") || !register) return;
  const registerHooks = read(Module, "registerHooks");
  // Node cannot see the names that a minified CommonJS bundle exports.
  const hooks = join(plan.folder, "hooks.mjs");
  replaceFile(
    hooks,
    `import all from ${JSON.stringify(pathToFileURL(self))};\nexport const { initialize, load } = all;\n`,
  );
  let count = 0;
  let inThread: unknown;
  const hookInLoaderThread = (): void => {
    // Node cannot always mix the two kinds of hook.
    callMethod(inThread, "deregister");
    register(`${pathToFileURL(hooks)}?${count++}`, { data: plan });
  };
  const hookInThread = (): void => {
    callMethod(inThread, "deregister");
    const load = (url: string, context: unknown, next: (url: string, context: unknown) => unknown): unknown =>
      transformLoaded(plan, url, next(url, context));
    if (typeof registerHooks === "function") inThread = registerHooks({ load });
  };

  // The hook that was registered last sees what the others have compiled, so ours follows each of theirs.
  for (const [name, hook] of [
    ["register", hookInLoaderThread],
    ["registerHooks", hookInThread],
  ] as const) {
    wrap(Module, name, (call) => {
      const registered = call();
      hook();
      return registered;
    });
  }
  if (!registerHooks && read(process.features, "require_module")) hookRequiredModules(plan);
  const hasLoader = LOADER_FLAG.test([...process.execArgv, process.env.NODE_OPTIONS].join(" "));
  if (registerHooks && !hasLoader) hookInThread();
  else hookInLoaderThread();
}

/** What a `load` hook returns, with the project's code instrumented. */
export function transformLoaded(plan: Plan, url: string, loaded: unknown): unknown {
  const [source, format] = [read(loaded, "source"), String(read(loaded, "format"))];
  if (!isObject(loaded) || !source || !/^(?:module|commonjs)/.test(format) || url.includes("/node_modules/"))
    return loaded;
  const text =
    types.isUint8Array(source) || types.isArrayBuffer(source) ? new TextDecoder().decode(source) : String(source);
  // Types become spaces, so lines and columns hold.
  const code = format.endsWith("-typescript") ? String(callMethod(Module, "stripTypeScriptTypes", text)) : text;
  const transformed = transform(plan, code, url);
  return transformed === code ? loaded : { ...loaded, source: transformed };
}

/**
 * In Node 20, what a module imports passes through no hook if that module was loaded by `require`, as mocha loads
 * tests. That loader keeps the `readFileSync` that it finds when it is first used, so it is first used here.
 */
function hookRequiredModules(plan: Plan): void {
  const { readFileSync } = fs;
  const module = join(plan.folder, "first.mjs");
  replaceFile(module, 'import "node:path";');
  Reflect.set(fs, "readFileSync", (...args: Parameters<typeof readFileSync>): unknown => {
    const [content, url] = [readFileSync(...args), read(args[0], "href")];
    return typeof url === "string" && /\.m?js$/.test(url)
      ? read(transformLoaded(plan, url, { format: "module", source: content }), "source")
      : content;
  });
  try {
    createRequire(module)(module);
  } finally {
    fs.readFileSync = readFileSync;
  }
}

function callMethod(owner: unknown, name: string, ...args: unknown[]): unknown {
  const method = read(owner, name);
  return typeof method === "function" ? Reflect.apply(method, owner, args) : undefined;
}
