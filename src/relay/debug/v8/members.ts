import type { Channel } from "./channel.ts";
import { summariseFetchObject } from "./fetch-objects.ts";
import { Evaluated, Properties, type Property, type RemoteObject } from "./protocol.ts";

const SIZE = "[[size]]";

/**
 * Runs in the program, on an object that is no proxy. It copies the first `limit` members, or the one called `only`,
 * as descriptors, so that no getter runs and a million-entry container is not sent whole. A small object
 * stands for itself.
 */
const EXCERPT = `function (subtype, limit, only) {
  const copy = Object.create(null);
  let size = 0;
  if (subtype === "map" || subtype === "set") {
    const type = subtype === "map" ? Map : Set;
    for (const [key, value] of type.prototype.entries.call(this)) {
      const isNamed = type === Map && Object(key) !== key;
      const name = isNamed ? String(key) : type === Map ? "(key " + size + ")" : String(size);
      if (only === undefined || only === name) copy[name] = value;
      if (++size >= limit && only === undefined) break;
    }
    return copy;
  }
  const isList = subtype === "array" || subtype === "typedarray";
  const keys = only !== undefined ? [only] : isList ? Array.from({ length: limit }, (_, at) => at) : Object.keys(this);
  if (!isList && only === undefined) {
    if (keys.length <= 200) return this;
    copy["${SIZE}"] = keys.length;
  }
  for (const key of keys.slice(0, limit)) {
    const descriptor = Object.getOwnPropertyDescriptor(this, key);
    if (descriptor) Object.defineProperty(copy, key, { ...descriptor, enumerable: true });
  }
  return copy;
}`;

/**
 * Lists what objects hold without running any of the program's code: no getter, no proxy trap, no iterator.
 * The exception is V8's own: to describe an error, it reads `message` and `stack`.
 */
export class Members {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  readAll({ objectId }: RemoteObject, generatePreview = true): Promise<Properties> {
    return this.#channel.ask("Runtime.getProperties", { objectId, ownProperties: true, generatePreview }, Properties);
  }

  async readFirst(wrapped: RemoteObject, limit: number): Promise<{ properties: Property[]; omitted: number }> {
    const object = await this.#unwrapProxy(wrapped);
    const length = Number(/\((\d+)\)$/.exec(object.description ?? "")?.[1]);
    const isSmall =
      object.subtype === "array" ? length <= limit : !object.subtype && object.preview?.overflow === false;
    const { result, privateProperties, internalProperties } = await this.readAll(
      isSmall ? object : await this.#copyMembers(object, limit),
    );

    const summary = await summariseFetchObject(this.#channel, [...result, ...privateProperties]);
    if (summary) return this.readFirst(summary, limit);

    const own = result.filter(({ name, enumerable, symbol }) => enumerable && !symbol && name !== SIZE);
    const state = internalProperties.filter(({ name }) => /^\[\[(?:Promise|Primitive)/.test(name));
    const found = [...own, ...privateProperties, ...state];
    const size = length || Number(result.find(({ name }) => name === SIZE)?.value?.value) || found.length;
    return { properties: found.slice(0, limit), omitted: size - Math.min(found.length, limit) };
  }

  async findByName(wrapped: RemoteObject, name: string): Promise<Property | undefined> {
    const object = await this.#unwrapProxy(wrapped);
    // Private fields and V8's own slots are not properties.
    const holder =
      /^(?:#|\[\[Promise)/.test(name) && object.subtype !== "map" ? object : await this.#copyMembers(object, 1, name);
    const { result, privateProperties, internalProperties } = await this.readAll(holder);
    const slots = holder === object ? [...privateProperties, ...internalProperties] : [];
    return [...result, ...slots].find((property) => property.name === name);
  }

  async #unwrapProxy(object: RemoteObject): Promise<RemoteObject> {
    if (object.subtype !== "proxy") return object;
    const target = (await this.readAll(object)).internalProperties.find(({ name }) => name === "[[Target]]")?.value;
    return target?.objectId ? this.#unwrapProxy(target) : { type: "undefined" };
  }

  async #copyMembers({ objectId, subtype }: RemoteObject, limit: number, only?: string): Promise<RemoteObject> {
    const values = [subtype, limit, only].map((value) => ({ value }));
    const call = { objectId, functionDeclaration: EXCERPT, arguments: values, silent: true };
    return (await this.#channel.ask("Runtime.callFunctionOn", call, Evaluated)).result;
  }
}
