import { CAPTURE, plain, type Value, type Variable } from "../../../core/debug/value.ts";
import { Failure } from "../../../core/failure.ts";
import type { Frame, Halt } from "../debuggee.ts";
import { type CallFrame, type Channel, Evaluated, type Property, type RemoteObject, type Scope } from "./protocol.ts";
import type { Script } from "./script.ts";
import { findByName, readAll, readFirst, removeStack, ValueReader } from "./values.ts";

/** V8 frees this group's objects when the thread goes on. */
const EVALUATION = { objectGroup: "backtrace", silent: true, timeout: 5_000 };
const NAMES_LISTED = 30;
/** What a module's wrapper or a compiler declares. */
const GENERATED_NAME = /^(?:exports|require|module|jest|__\w+|_interop\w+)$/;
const IMPORTED = /^(?:__vi\w+__|import_\w+)$/;

/** One own-code call of a paused thread, with its variables under the names that the source gives them. */
export class PausedFrame {
  readonly frame: Frame;
  readonly #callFrame: CallFrame;
  readonly #script: Script;
  readonly #channel: Channel;

  constructor(frame: Frame, callFrame: CallFrame, script: Script, channel: Channel) {
    this.frame = frame;
    this.#callFrame = callFrame;
    this.#script = script;
    this.#channel = channel;
  }

  async locals(mentioned: ReadonlySet<string>): Promise<Variable[]> {
    const shown = (await this.#listVisible()).filter(({ name, value, isOuter, isTopLevel }) => {
      if (IMPORTED.test(name)) return false;
      if ((isOuter || isTopLevel) && (value?.type === "function" || GENERATED_NAME.test(name))) return false;
      return !isOuter || mentioned.has(name);
    });
    const reader = new ValueReader(this.#channel);
    const read = await Promise.all(shown.slice(0, CAPTURE.locals).map((variable) => reader.variable(variable)));
    return read.filter(({ value }, at) => !((shown[at]?.isOuter || shown[at]?.isTopLevel) && isLibrary(value)));
  }

  async lookUp([first = "", ...rest]: string[]): Promise<Value> {
    const visible = await this.#listVisible();
    let object = visible.find(({ name }) => name === first)?.value;
    if (!object) {
      const written = visible.filter(({ name }) => !GENERATED_NAME.test(name));
      throw createNotFound(`No variable here is called ${first}`, written);
    }

    let reached = first;
    for (const name of rest) {
      if (!object.objectId)
        throw new Failure("not_found", `${reached} has no members: it is of type ${object.subtype ?? object.type}.`);
      const member = await findByName(this.#channel, object, name);
      if (!member) {
        const { properties } = await readFirst(this.#channel, object, NAMES_LISTED);
        throw createNotFound(`${reached} has no ${name} of its own`, properties);
      }
      reached += `.${name}`;
      if (!member.value)
        throw new Failure("refused", `${reached} is a getter, and reading it would run code. Use evaluate.`);
      object = member.value;
    }
    return new ValueReader(this.#channel).value(object);
  }

  /** The value being returned, for a call that is paused at a return. */
  async result(isAsync: boolean): Promise<Value> {
    const returned = this.#callFrame.returnValue ?? (await this.#readEarly());
    if (!returned) return plain(`<returned at line ${this.frame.line}, where V8 does not give the value>`);
    const slots =
      isAsync && returned.subtype === "promise" ? (await readAll(this.#channel, returned)).internalProperties : [];
    const slot = (wanted: string): RemoteObject | undefined => slots.find(({ name }) => name === wanted)?.value;
    const resolved = slot("[[PromiseState]]")?.value === "fulfilled" ? slot("[[PromiseResult]]") : undefined;
    return new ValueReader(this.#channel).value(resolved ?? returned);
  }

  /** Evaluates a `return`'s expression before it runs. V8 aborts the evaluation before any side effect. */
  async #readEarly(): Promise<RemoteObject | undefined> {
    const { callFrameId, location } = this.#callFrame;
    const expression = await this.#script.findReturnedCode(location);
    if (!expression) return undefined;
    const request = { callFrameId, expression, ...EVALUATION, throwOnSideEffect: true };
    const { result, exceptionDetails } = await this.#channel.ask("Debugger.evaluateOnCallFrame", request, Evaluated);
    return exceptionDetails ? undefined : result;
  }

  async evaluate(source: string): Promise<Value> {
    const { callFrameId, location } = this.#callFrame;
    const expression = await this.#script.translate(source, location);
    const request = { callFrameId, expression, ...EVALUATION };
    const { result, exceptionDetails } = await this.#channel.ask("Debugger.evaluateOnCallFrame", request, Evaluated);
    if (exceptionDetails)
      throw new Failure("invalid_argument", removeStack(result.description ?? String(result.value)));
    return new ValueReader(this.#channel).value(result);
  }

  /** The variables in scope, innermost first, without globals or shadowed names. */
  async #listVisible(): Promise<(Property & { isOuter: boolean; isTopLevel: boolean })[]> {
    const { scopeChain, this: self, returnValue } = this.#callFrame;
    const scopes = scopeChain.filter(({ type }) => type !== "global");
    const ownScopes = scopes.findIndex(({ type }) => ["local", "module", "script"].includes(type)) + 1 || scopes.length;
    const declared = await Promise.all(scopes.map((scope, depth) => this.#listDeclared(scope, depth < ownScopes)));
    const variables = declared.flatMap((properties, depth) => {
      const isTopLevel = scopes[depth]?.type === "module" || properties.some(({ name }) => name === "require");
      return properties.map((property) => ({ ...property, isOuter: depth >= ownScopes, isTopLevel }));
    });

    const hasSelf = self.objectId && !/^(?:global|Window)$/.test(self.className ?? "");
    const extras = [
      // A plain function's or a module's `this` says nothing, so it counts as outer: shown only where it is used.
      { name: "this", value: hasSelf ? self : undefined, isOuter: true },
      { name: "(returning)", value: returnValue?.type === "undefined" ? undefined : returnValue, isOuter: false },
    ].map((extra) => ({ ...extra, enumerable: true, isTopLevel: false }));
    const seen = new Set<string>();
    return [...variables, ...extras].filter(({ name, value }) => !seen.has(name) && seen.add(name) && value);
  }

  async #listDeclared(scope: Scope, isShownWhole: boolean): Promise<Property[]> {
    const { object, startLocation: start, endLocation: end } = scope;
    const [{ result }, names] = await Promise.all([
      readAll(this.#channel, object, isShownWhole),
      this.#script.getNames(),
    ]);
    const whole = {
      start: { lineNumber: 0, columnNumber: 0 },
      end: { lineNumber: names?.lineCount ?? 0, columnNumber: 0 },
    };
    const originals = names?.listInScope(start && end ? { start, end } : whole);
    return result.map((property) => ({ ...property, name: originals?.get(property.name) ?? property.name }));
  }
}

/** The part of a halt that reads its frames. */
export function createFrameReaders(
  calls: PausedFrame[],
): Pick<Halt, "frames" | "locals" | "lookUp" | "evaluate" | "result"> {
  const at = (frame: number): PausedFrame => {
    if (calls[frame]) return calls[frame];
    throw new Failure("not_found", "The program is not stopped in any of the project's own code.");
  };
  return {
    frames: calls.map(({ frame }) => frame),
    locals: async (frame, mentioned) => at(frame).locals(mentioned),
    lookUp: async (frame, path) => at(frame).lookUp(path),
    evaluate: async (frame, expression) => at(frame).evaluate(expression),
    result: async (isAsync) => at(0).result(isAsync),
  };
}

/** Such as what `require("fs")` gives. */
function isLibrary({ members = [] }: Value): boolean {
  return members.length > 10 && members.filter(({ value }) => value.text === "[function]").length > members.length / 2;
}

function createNotFound(problem: string, present: Property[]): Failure {
  const names = present.slice(0, NAMES_LISTED).map(({ name }) => name);
  const choices = names.length > 0 ? `There are: ${names.join(", ")}.` : "There is none.";
  return new Failure("not_found", `${problem}. ${choices}`);
}
