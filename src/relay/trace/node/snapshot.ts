// Reads the program's values without running any of its code: no getter, proxy trap or `toString` is called.

import { Buffer } from "node:buffer";
import { types } from "node:util";
import { runInThisContext } from "node:vm";
import type { Snapshot, Thrown } from "../format.ts";
import { isObject, read } from "./tests/listener.ts";

const { isAnyArrayBuffer, isDate, isMap, isNativeError, isPromise, isProxy, isRegExp, isSet, isTypedArray } = types;
/** How many members are read at each depth. Past the second, only those of plain data, while a value is still small. */
const WIDTHS = [12, 6, 6, 4, 4];
const SHALLOW = 2;
const SMALL = 30;
/** What an assertion compared is read much further. */
const COMPARED = 400;
export const STRING_CHARS = 600;
const BYTES = 80;
const MAX_PROTOTYPES = 10;

const PROGRAM: object = runInThisContext("globalThis");

const pick =
  (...names: string[]) =>
  (value: object): [string, unknown][] =>
    names.map((name) => [name, Reflect.get(value, name)]);
const listPairs = (value: object): [string, unknown][] => {
  const pairs: [string, unknown][] = [];
  const forEach: unknown = Reflect.get(value, "forEach");
  if (typeof forEach === "function")
    Reflect.apply(forEach, value, [(member: unknown, name: string) => pairs.push([name, member])]);
  return pairs;
};
/** These give out what they hold only through Node's own getters and methods. */
const WEB_CLASSES = new Map([
  ["Response", pick("status", "headers")],
  ["Request", pick("method", "url", "headers")],
  ["URL", pick("href")],
  ["Headers", listPairs],
  ["URLSearchParams", listPairs],
]);

const ids = new WeakMap<object, number>();
let lastId = 0;

/** How many values have been read, which is what recording costs. */
export let snapshotCount = 0;

/** The count at which the value that is being read is no longer small. */
let smallUntil = 0;
let isWide = false;

export function snapshot(value: unknown, small: number = SMALL): Snapshot {
  smallUntil = snapshotCount + small;
  isWide = small > SMALL;
  return readValue(value, 0);
}

function readValue(value: unknown, depth: number): Snapshot {
  snapshotCount++;
  if (typeof value === "string") {
    const omitted = value.length - STRING_CHARS;
    return omitted > 0
      ? { kind: "string", text: value.slice(0, STRING_CHARS), omitted }
      : { kind: "string", text: value };
  }
  if (typeof value === "bigint") return plain(`${value}n`);
  if (!isObject(value)) return plain(Object.is(value, -0) ? "-0" : String(value));
  try {
    const read = readObject(value, depth);
    if (depth === 0) read.id = identify(value);
    return read;
  } catch {
    // Such as a module whose exports are not initialised yet.
    return plain("[unreadable]");
  }
}

/** A data property, own or inherited. */
export function readData(value: unknown, key: string): unknown {
  let holder = value;
  for (let depth = 0; isObject(holder) && !isProxy(holder) && depth < MAX_PROTOTYPES; depth++) {
    const descriptor = Object.getOwnPropertyDescriptor(holder, key);
    if (descriptor) return descriptor.value;
    holder = Object.getPrototypeOf(holder);
  }
  return undefined;
}

function readClassName(value: unknown): string {
  const name = readData(readData(value, "constructor"), "name");
  return typeof name === "string" ? name : "";
}

function readObject(value: object, depth: number): Snapshot {
  if (isProxy(value)) return plain("[proxy]");
  if (typeof value === "function") {
    const name = readData(value, "name");
    return plain(typeof name === "string" && name ? `[function ${name}]` : "[function]");
  }
  const label = readClassName(value);
  if (Array.isArray(value)) return readList(label === "Array" ? "" : label, value.length, iterateItems(value), depth);
  if (isNativeError(value)) return plain(`${label}: ${String(readData(value, "message")).slice(0, STRING_CHARS)}`);
  if (isPromise(value) || isAnyArrayBuffer(value)) return plain(label);
  if (isRegExp(value)) return plain(String(new RegExp(value)));
  if (isDate(value)) return plain(`Date(${new Date(value).toJSON() ?? "invalid"})`);
  if (isTypedArray(value)) {
    if (label !== "Buffer") return readList(label, value.length, iterateItems(value), depth);
    const start = Buffer.from(value.buffer, value.byteOffset, Math.min(value.length, BYTES)).toString();
    return plain(`b${JSON.stringify(start)} (a Buffer of ${value.length})`);
  }
  if (isSet(value))
    return readList(label, Reflect.get(Set.prototype, "size", value), Set.prototype.values.call(value), depth);
  if (isMap(value)) {
    return readContainer("record", label, Reflect.get(Map.prototype, "size", value), iterateMapEntries(value), depth);
  }
  const web = WEB_CLASSES.get(label);
  if (web && Object.getPrototypeOf(value) === readData(Reflect.get(PROGRAM, label), "prototype")) {
    const entries = web(value);
    return readContainer("record", label, entries.length, entries, Math.min(depth, 1));
  }
  const text = label === "Object" ? "" : label;
  const keys = findWidth(text, depth) > 0 ? Object.keys(value) : undefined;
  return keys
    ? readContainer("record", text, keys.length, iterateOwnEntries(value, keys), depth)
    : { kind: "record", text };
}

function readList(text: string, size: number, items: Iterable<unknown>, depth: number): Snapshot {
  return readContainer("list", text, size, numberItems(items), depth);
}

function readContainer(
  kind: "list" | "record",
  text: string,
  size: number,
  entries: Iterable<[string, unknown]>,
  depth: number,
): Snapshot {
  const width = findWidth(text, depth);
  if (width === 0) return size === 0 ? { kind, text, members: [] } : { kind, text };
  const members: NonNullable<Snapshot["members"]> = [];
  for (const [name, member] of entries) {
    if (members.push({ name, value: member === GETTER ? plain("[getter]") : readValue(member, depth + 1) }) === width)
      break;
  }
  return size > members.length ? { kind, text, members, omitted: size - members.length } : { kind, text, members };
}

function findWidth(className: string, depth: number): number {
  const isSmall = snapshotCount < smallUntil;
  const width = depth < SHALLOW || (isSmall && (className === "" || isWide)) ? (WIDTHS[depth] ?? 0) : 0;
  return isWide && isSmall ? 4 * width : width;
}

const GETTER = Symbol();

/** Methods come last, since an object's data says more. */
function* iterateOwnEntries(value: object, keys: string[]): Iterable<[string, unknown]> {
  const methods: [string, unknown][] = [];
  for (const key of keys) {
    const descriptor = Object.getOwnPropertyDescriptor(value, key);
    const member: unknown = descriptor?.get ? GETTER : descriptor?.value;
    if (typeof member === "function" || member === GETTER) methods.push([key, member]);
    else yield [key, member];
  }
  yield* methods;
}

function* iterateItems(value: ArrayLike<unknown>): Iterable<unknown> {
  for (let index = 0; index < value.length; index++) yield Object.getOwnPropertyDescriptor(value, index)?.value;
}

function* numberItems(items: Iterable<unknown>): Iterable<[string, unknown]> {
  let index = 0;
  for (const item of items) yield [String(index++), item];
}

function* iterateMapEntries(map: Map<unknown, unknown>): Iterable<[string, unknown]> {
  for (const [key, member] of Map.prototype.entries.call(map)) yield [readValue(key, WIDTHS.length).text, member];
}

function identify(value: object): number {
  const known = ids.get(value);
  if (known !== undefined) return known;
  ids.set(value, ++lastId);
  return lastId;
}

function plain(text: string): Snapshot {
  return { kind: "plain", text };
}

const MESSAGE_CHARS = 4_000;

/** jest's errors hold what they compared under `matcherResult`. */
export function isAssertionError(error: unknown): boolean {
  return readData(error, "name") === "AssertionError" || readData(error, "matcherResult") !== undefined;
}

export function describeError(error: unknown, at: number): Thrown {
  const [name, message] = [readData(error, "name"), readMessage(error)];
  const compared = readData(error, "matcherResult") ?? error;
  const [actual, expected] = [readData(compared, "actual"), readData(compared, "expected")];
  const isComparison = actual !== undefined || expected !== undefined;
  const type = typeof name === "string" && name !== "Error" ? name : readClassName(error);
  return {
    type: isObject(error) && type !== "" && type !== "Object" ? type : "Error",
    message: (typeof message === "string" ? message : snapshot(error).text).slice(0, MESSAGE_CHARS),
    actual: isComparison ? snapshot(actual, COMPARED) : undefined,
    expected: isComparison ? snapshot(expected, COMPARED) : undefined,
    at,
  };
}

/** Some assertion libraries work it out in a getter, which the runner is about to call anyway. */
function readMessage(error: unknown): unknown {
  try {
    return read(error, "message");
  } catch {
    return undefined;
  }
}
