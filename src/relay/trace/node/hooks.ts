// Intercepts the project's code on its way to being compiled, and instruments it.

import { createHash } from "node:crypto";
import fs from "node:fs";
import Module, { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL } from "node:url";
import { TextDecoder, types } from "node:util";
import vm from "node:vm";
import { findProjectPath } from "../../debug/own-code.ts";
import { parseScript } from "../../syntax/javascript/tree.ts";
import type { Plan } from "../plan.ts";
import { readText, replaceFile } from "./files.ts";
import { RECORDER, removeInsertions } from "./insertions.ts";
import { instrument } from "./instrument.ts";
import { SourcePositions } from "./source-positions.ts";
import { isObject, read } from "./tests/listener.ts";

/** Longer code is a bundle of dependencies, or data. */
const MAX_CHARS = 5_000_000;

/** Gives a realm the recorder, and has its functions show their source as it was written. */
export function exposeRecorder(global: object, recorder: object, functionPrototype: unknown): void {
  Object.defineProperty(global, RECORDER, { value: recorder });
  if (!isObject(functionPrototype)) return;
  wrap(functionPrototype, "toString", (call) => removeInsertions(String(call())));
}

/** Node's CommonJS loader, jest and vitest all compile a project's code through one of these. */
export function hookCompilers(plan: Plan, recorder: object): void {
  const rewrite = (args: unknown[], location: unknown, isWrapped: boolean): void => {
    const [code] = args;
    if (typeof code === "string" && typeof location === "string") args[0] = transform(plan, code, location, isWrapped);
  };
  const rewriteScript = (args: unknown[], options: unknown): void =>
    rewrite(args, read(options, "filename") ?? options, true);

  wrapArguments(Module.prototype, "_compile", (args) => rewrite(args, args[1], false));
  wrapArguments(vm, "compileFunction", (args) => rewrite(args, read(args[2], "filename"), false));
  wrapArguments(vm, "SourceTextModule", (args) => rewrite(args, read(args[1], "identifier"), false));
  wrapArguments(vm, "runInThisContext", (args) => rewriteScript(args, args[1]));
  wrapArguments(vm, "runInContext", (args) => rewriteScript(args, args[2]));
  wrapArguments(vm, "Script", (args) => rewriteScript(args, args[1]));
  wrap(vm, "createContext", (call) => {
    const context = call();
    if (isObject(context) && !Object.hasOwn(context, RECORDER)) {
      exposeRecorder(context, recorder, vm.runInContext("Function.prototype", context));
    }
    return context;
  });
}

/** A proxy keeps the function's name, length and members, and works for a class too. */
function wrapArguments(owner: object, name: string, change: (args: unknown[]) => void): void {
  const original = read(owner, name);
  if (typeof original !== "function") return;
  const wrapped = new Proxy(original, {
    apply(target, self, args): unknown {
      change(args);
      return Reflect.apply(target, self, args);
    },
    construct(target, args, newTarget): object {
      change(args);
      return Reflect.construct(target, args, newTarget);
    },
  });
  Reflect.set(owner, name, wrapped);
}

function wrap(owner: object, name: string, around: (call: () => unknown) => unknown): void {
  const original = read(owner, name);
  if (typeof original !== "function") return;
  const apply = (target: typeof original, self: unknown, args: unknown[]): unknown =>
    around(() => Reflect.apply(target, self, args));
  Reflect.set(owner, name, new Proxy(original, { apply }));
}

/** jest and vitest compile the project's ES modules themselves, so a hook would only slow them. */
const OWN_LOADER = /[\\/]node_modules[\\/](?:\.bin[\\/])?(?:vitest|tinypool|jest(?:-cli|-worker)?)(?:[\\/]|$)/;
const LOADER_FLAG = /--(?:experimental-)?loader\b/;

/**
 * ES modules that Node loads itself. Each range of its versions offers another way to see their source. `self` is this
 * bundle's file, whose `load` runs in the loader's thread.
 */
export function hookModuleLoader(plan: Plan, self: string): void {
  const { register } = Module;
  if (OWN_LOADER.test(process.argv[1] ?? "") || !register) return;
  const registerHooks = read(Module, "registerHooks");
  // Node cannot see the names that a minified CommonJS bundle exports.
  const hooks = join(plan.folder, "hooks.mjs");
  const bundle = JSON.stringify(pathToFileURL(self));
  replaceFile(hooks, `import all from ${bundle};\nexport const { initialize, load } = all;\n`);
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
  for (const [name, hook] of Object.entries({ register: hookInLoaderThread, registerHooks: hookInThread })) {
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

/**
 * Instruments JavaScript that is about to be compiled, if it is the project's. This is after any TypeScript or JSX has
 * been compiled away, so no runner's cache ever holds the result. Code that does not parse is returned unchanged.
 */
function transform({ root, folder }: Plan, code: string, location: string, isWrapped = false): string {
  try {
    const file = location.startsWith("file:") ? fileURLToPath(location) : location.replace(/\?.*/, "");
    if (!findProjectPath(root, file) || code.length > MAX_CHARS || code.includes(`${RECORDER}.`)) return code;
    const prefix = createHash("sha1").update(file).update(code).digest("hex").slice(0, 8);
    // Each test file of a run loads the same modules again, often in another process.
    const cache = join(folder, `code-${prefix}.js`);
    const cached = readText(cache);
    if (cached !== undefined) return cached;

    const program = parseScript(code, { createParenthesizedExpressions: true });
    if (!program) return code;
    const origins = new SourcePositions(root, file, code, isWrapped);
    const { insertions, functions } = instrument(program, code, origins, prefix);
    const rewritten = origins.rewrite(insertions);
    replaceFile(join(folder, `functions-${prefix}.jsonl`), functions.map((each) => JSON.stringify(each)).join("\n"));
    replaceFile(cache, rewritten);
    return rewritten;
  } catch {
    return code;
  }
}
