// Node's CommonJS loader, jest and vitest all compile a project's code through one of these.

import Module from "node:module";
import vm from "node:vm";
import type { Plan } from "../plan.ts";
import { RECORDER, removeInsertions } from "./insertions.ts";
import { isObject, read } from "./tests/listener.ts";
import { transform } from "./transform.ts";

/** Gives a realm the recorder, and has its functions show their source as it was written. */
export function exposeRecorder(global: object, recorder: object, functionPrototype: unknown): void {
  Object.defineProperty(global, RECORDER, { value: recorder });
  if (!isObject(functionPrototype)) return;
  wrap(functionPrototype, "toString", (call) => removeInsertions(String(call())));
}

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

export function wrap(owner: object, name: string, around: (call: () => unknown) => unknown): void {
  const original = read(owner, name);
  if (typeof original !== "function") return;
  const apply = (target: typeof original, self: unknown, args: unknown[]): unknown =>
    around(() => Reflect.apply(target, self, args));
  Reflect.set(owner, name, new Proxy(original, { apply }));
}
