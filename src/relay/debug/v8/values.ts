import { CAPTURE, plain, stringValue, truncateText, type Value, type Variable } from "../../../core/debug/value.ts";
import { type Channel, Evaluated, type Preview, Properties, type Property, type RemoteObject } from "./protocol.ts";

/** Where Node keeps all that a `Response`, a `Request` or a `Headers` holds. Only getters give it out. */
const SLOT = /^(?:Symbol\((?:state|headers list)\)|#state|#headersList)$/;

/**
 * Runs in the program, on what such a slot holds, and gives undefined if that is something else. A body is there only
 * if it was given whole: reading a stream would take it from the program.
 */
const SUMMARY = `function () {
  const own = (object, key) => object && Object.getOwnPropertyDescriptor(object, key)?.value;
  const list = own(this, "headersList") ?? this;
  const key = Reflect.ownKeys(list).find((each) => /^(?:Symbol\\(headers map\\)|headersMap)$/.test(String(each)));
  if (!key) return undefined;
  const headers = {};
  for (const [name, header] of Map.prototype.entries.call(own(list, key))) headers[name] = own(header, "value");
  if (list === this) return headers;

  const body = own(this, "body"), source = own(body, "source");
  const text = ArrayBuffer.isView(source) ? new TextDecoder().decode(source.subarray(0, 1e6)) : source;
  const fields = {
    status: own(this, "status"),
    method: own(this, "method"),
    url: own(this, "urlList")?.at(-1)?.href,
    headers,
    body: body && (typeof text === "string" ? text : own(body, "stream")),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined && value !== null));
}`;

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

/** After this many requests for one frame, only the previews that V8 sent unasked are used. */
const FETCHES = 60;
/** V8's previews cut a longer string in the middle, where redaction could no longer know it for a secret. */
const PREVIEW_CHARS = 100;
const SHOWN_AS_TEXT = /^(?:date|regexp|error|node|weakmap|weakset|generator|iterator|arraybuffer)$/;
const LISTS = new Set(["array", "typedarray", "set"]);

/** Copies values out of a paused program, for one answer. */
export class ValueReader {
  readonly #channel: Channel;
  #fetchesLeft = FETCHES;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  async variable({ name, value }: Pick<Property, "name" | "value">, depth: number = CAPTURE.depth): Promise<Variable> {
    return { name, value: value ? await this.value(value, depth) : plain("[getter]") };
  }

  async value(object: RemoteObject, depth: number = CAPTURE.depth): Promise<Value> {
    if (!object.objectId || !isContainer(object)) return describeLeaf(object);
    const container = describeContainer(object);
    if (depth === 0) return container;

    const { preview } = object;
    if ((preview && isWhole(object, preview, depth)) || this.#fetchesLeft-- <= 0) {
      const members = preview?.properties.map(convertPreview);
      return { ...container, members, omitted: preview?.overflow ? 1 : undefined };
    }
    const limit = depth >= CAPTURE.depth ? CAPTURE.members : CAPTURE.innerMembers;
    const { properties, omitted } = await readFirst(this.#channel, object, limit);
    const members = await Promise.all(properties.map((property) => this.variable(property, depth - 1)));
    return { ...container, members, omitted };
  }
}

function isContainer({ type, subtype = "" }: RemoteObject): boolean {
  return type === "object" && subtype !== "null" && !SHOWN_AS_TEXT.test(subtype);
}

function describeContainer({ subtype = "", description = "" }: RemoteObject): Value {
  const text = /^(?:Object|Array\(\d+\))$/.test(description) ? "" : description;
  return { kind: LISTS.has(subtype) ? "list" : "record", text };
}

function describeLeaf({ type, subtype, value, length, description = "" }: RemoteObject): Value {
  if (typeof value === "string") return stringValue(value, length);
  // A function's description is its source, which may come from a file that the relay may not read.
  if (type === "function") return plain(description.startsWith("class") ? "[class]" : "[function]");
  if (subtype === "error") return plain(removeStack(description));
  if (subtype === "date") return plain(description.replace(/ \(.*/, ""));
  return plain(truncateText(description) || String(value));
}

export function removeStack(description: string): string {
  return truncateText(description).replace(/\n\s+at .*/s, "");
}

/** Whether the preview that came with an object says all that asking for its members would. */
function isWhole({ subtype = "" }: RemoteObject, { overflow, properties }: Preview, depth: number): boolean {
  if (overflow || ["map", "set", "typedarray"].includes(subtype) || properties.some(isFetchSlot)) return false;
  return properties.every((each) => (isContainer(each) ? depth === 1 : (each.value?.length ?? 0) < PREVIEW_CHARS));
}

function convertPreview({ name, type, subtype, value = "" }: Preview["properties"][number]): Variable {
  const object = { type, subtype, description: value };
  if (type === "accessor") return { name, value: plain("[getter]") };
  if (isContainer(object)) return { name, value: describeContainer(object) };
  if (value.length >= PREVIEW_CHARS) return { name, value: plain("[long text]") };
  return { name, value: type === "string" ? stringValue(value) : describeLeaf(object) };
}

// These list what objects hold without running any of the program's code: no getter, no proxy trap, no iterator.
// The exception is V8's own: to describe an error, it reads `message` and `stack`.

type Excerpt = { properties: Property[]; omitted: number };

export function readAll(channel: Channel, { objectId }: RemoteObject, generatePreview = true): Promise<Properties> {
  return channel.ask("Runtime.getProperties", { objectId, ownProperties: true, generatePreview }, Properties);
}

export async function readFirst(channel: Channel, wrapped: RemoteObject, limit: number): Promise<Excerpt> {
  const object = await unwrapProxy(channel, wrapped);
  const length = Number(/\((\d+)\)$/.exec(object.description ?? "")?.[1]);
  const isSmall = object.subtype === "array" ? length <= limit : !object.subtype && object.preview?.overflow === false;
  const holder = isSmall ? object : await copyMembers(channel, object, limit);
  const { result, privateProperties, internalProperties } = await readAll(channel, holder);

  const summary = await summariseFetchObject(channel, [...result, ...privateProperties]);
  if (summary) return readFirst(channel, summary, limit);

  const own = result.filter(({ name, enumerable, symbol }) => enumerable && !symbol && name !== SIZE);
  const state = internalProperties.filter(({ name }) => /^\[\[(?:Promise|Primitive)/.test(name));
  const found = [...own, ...privateProperties, ...state];
  const size = length || Number(result.find(({ name }) => name === SIZE)?.value?.value) || found.length;
  return { properties: found.slice(0, limit), omitted: size - Math.min(found.length, limit) };
}

export async function findByName(channel: Channel, wrapped: RemoteObject, name: string): Promise<Property | undefined> {
  const object = await unwrapProxy(channel, wrapped);
  // Private fields and V8's own slots are not properties.
  const holder =
    /^(?:#|\[\[Promise)/.test(name) && object.subtype !== "map" ? object : await copyMembers(channel, object, 1, name);
  const { result, privateProperties, internalProperties } = await readAll(channel, holder);
  const slots = holder === object ? [...privateProperties, ...internalProperties] : [];
  return [...result, ...slots].find((property) => property.name === name);
}

async function unwrapProxy(channel: Channel, object: RemoteObject): Promise<RemoteObject> {
  if (object.subtype !== "proxy") return object;
  const target = (await readAll(channel, object)).internalProperties.find(({ name }) => name === "[[Target]]")?.value;
  return target?.objectId ? unwrapProxy(channel, target) : { type: "undefined" };
}

async function copyMembers(channel: Channel, from: RemoteObject, limit: number, only?: string): Promise<RemoteObject> {
  const values = [from.subtype, limit, only].map((value) => ({ value }));
  const call = { objectId: from.objectId, functionDeclaration: EXCERPT, arguments: values, silent: true };
  return (await channel.ask("Runtime.callFunctionOn", call, Evaluated)).result;
}

function isFetchSlot({ name }: { name: string }): boolean {
  return SLOT.test(name);
}

/** A plain object that stands for a `Response`, a `Request` or a `Headers` with these properties. */
async function summariseFetchObject(channel: Channel, properties: Property[]): Promise<RemoteObject | undefined> {
  const { objectId, subtype } = properties.find(isFetchSlot)?.value ?? {};
  if (!objectId || subtype) return undefined;
  const call = { objectId, functionDeclaration: SUMMARY, silent: true };
  const { result, exceptionDetails } = await channel.ask("Runtime.callFunctionOn", call, Evaluated);
  return result.objectId && !exceptionDetails ? result : undefined;
}
