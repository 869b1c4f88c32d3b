import { OWN_PATH } from "../wire.ts";

const MAX_DEPTH = 3;
const MAX_MEMBERS = 20;
const MAX_VALUES = 200;
const STRING_CHARS = 4_000;
const INNER_STRING_CHARS = 200;

/** A console call's arguments as one text, with its format specifiers applied. */
export function renderArguments(values: unknown[]): string {
  const renderer = new Renderer();
  const [first, ...rest] = values.slice(0, MAX_MEMBERS);
  if (values.length === 0) return "";
  const opening = renderer.render(first);
  const filled = opening.replace(/%[sdifoOc%]/g, (specifier) => {
    if (typeof first !== "string" || rest.length === 0) return specifier;
    if (specifier === "%%") return "%";
    const value = rest.shift();
    return specifier === "%c" ? "" : renderer.render(value);
  });
  // What follows a stack starts a line, or the last frame could not be read.
  const join = (text: string, next: string): string =>
    text + (/\n.*:\d+\)?$/.test(text.slice(-2_000)) ? "\n" : " ") + next;
  return rest.map((value) => renderer.render(value)).reduce(join, filled);
}

/** Works within a budget, and calls no getter, `toString` or iterator of the page's. */
class Renderer {
  #valuesLeft = MAX_VALUES;

  render(value: unknown, within: object[] = []): string {
    this.#valuesLeft--;
    if (typeof value === "string")
      return within.length > 0 ? JSON.stringify(cut(value, INNER_STRING_CHARS)) : cut(value, STRING_CHARS);
    if (typeof value === "bigint") return `${value}n`;
    try {
      if (typeof value === "function") return `[Function ${readText(value, "name") || "(anonymous)"}]`;
      if (typeof value !== "object" || value === null) return String(value);
      return within.includes(value) ? "[Circular]" : this.#object(value, within);
    } catch {
      // A revoked proxy, or another origin's window.
      return "[unreadable]";
    }
  }

  #object(value: object, within: object[]): string {
    if (isError(value)) {
      const text = describeError(value);
      return within.length > 0 ? cut(text.replace(/\n.*/s, ""), INNER_STRING_CHARS) : text;
    }
    if (value instanceof Date) return new Date(value).toJSON() ?? "Invalid Date";
    if (value instanceof RegExp) return `/${cut(readText(value, "source"), INNER_STRING_CHARS)}/`;
    if (value instanceof URL) return readText(value, "origin") + readText(value, "pathname");
    if (value instanceof Element)
      return `<${[readText(value, "localName"), readText(value, "id")].filter(Boolean).join("#")}>`;

    const maker = read(value, "constructor");
    const name = (typeof maker === "function" && readText(maker, "name")) || "Object";
    if (within.length >= MAX_DEPTH || this.#valuesLeft <= 0) return `[${name}]`;
    const inner = (member: unknown): string => this.render(member, [...within, value]);
    const own = (key: PropertyKey): string => {
      const property = Object.getOwnPropertyDescriptor(value, key);
      return property?.get ? "[Getter]" : inner(property?.value);
    };

    if (Array.isArray(value) || ArrayBuffer.isView(value)) {
      const items = this.#list(Number(read(value, "length") ?? 0), own);
      return name === "Array" ? `[${items}]` : `${name} [${items}]`;
    }
    if (value instanceof Map) {
      const entries = Map.prototype.entries.call(value);
      return `${name} {${this.#list(Number(read(value, "size")), () => entries.next().value?.map(inner).join(" => ") ?? "")}}`;
    }
    if (value instanceof Set) {
      const members = Set.prototype.values.call(value);
      return `${name} {${this.#list(Number(read(value, "size")), () => inner(members.next().value))}}`;
    }
    const keys = Object.keys(value);
    const renderMember = (key = ""): string => `${cut(key, INNER_STRING_CHARS)}: ${own(key)}`;
    const members = this.#list(keys.length, (index) => renderMember(keys[index]));
    return name === "Object" ? `{${members}}` : `${name} {${members}}`;
  }

  #list(count: number, member: (index: number) => string): string {
    const shown: string[] = [];
    while (shown.length < Math.min(count, MAX_MEMBERS) && this.#valuesLeft > 0) shown.push(member(shown.length));
    return (shown.length < count ? [...shown, `… ${count - shown.length} more`] : shown).join(", ");
  }
}

/** Leaves room for the frames after it. */
const MESSAGE_CHARS = 2_000;
const MAX_CAUSES = 3;
const FRAME = /^\s+at |^[^@]*@.*:\d+$|^\S+:\d+:\d+$/;

const NativeError = Error;

/** Also one from another frame, which has another `Error`. */
export function isError(value: unknown): value is Error {
  if (typeof value !== "object" || value === null) return false;
  return value instanceof NativeError || (readText(value, "stack") !== "" && readText(value, "message") !== "");
}

/** Its name and message, its frames as this browser writes them, and its causes. `place` stands in for missing frames. */
export function describeError(error: object, place = "", causes = MAX_CAUSES): string {
  const message = readText(error, "message");
  const heading = [readText(error, "name") || "Error", cut(message, MESSAGE_CHARS)].filter(Boolean).join(": ");
  const stack = readText(error, "stack");
  // Only V8 starts a stack with the message, which may itself have lines like frames.
  const isQuoted = message.includes("\n") && stack.includes(message);
  const frames = extractFrames(isQuoted ? stack.slice(stack.indexOf(message) + message.length) : stack) || place;
  const cause = read(error, "cause");
  const caused =
    causes > 0 && cause !== error && isError(cause) && `Caused by: ${describeError(cause, "", causes - 1)}`;
  return [heading, frames, caused].filter(Boolean).join("\n");
}

/** Captures the current stack. The frames are formatted only if the returned function is called. */
export function captureStack(): () => string {
  const marker = new NativeError();
  return () => extractFrames(readText(marker, "stack"));
}

function extractFrames(stack: string): string {
  const lines = stack.split("\n").filter((line) => line.length < MESSAGE_CHARS && FRAME.test(line));
  return lines.filter((line) => !line.includes(OWN_PATH)).join("\n");
}

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const functionToString = Function.prototype.toString;
const MAX_PROTOTYPES = 20;

/** A property's value, inherited or not. The browser's own getters are run, and never the page's. */
function read(object: object, key: PropertyKey): unknown {
  let holder: object | null = object;
  for (let depth = 0; holder && depth < MAX_PROTOTYPES; depth++, holder = getPrototypeOf(holder)) {
    const property = getOwnPropertyDescriptor(holder, key);
    if (property) return property.get && isNative(property.get) ? property.get.call(object) : property.value;
  }
  return undefined;
}

export function readText(object: object, key: PropertyKey): string {
  const value = read(object, key);
  return typeof value === "string" ? value : "";
}

function isNative(getter: () => unknown): boolean {
  return /\{\s*\[native code\]\s*\}$/.test(functionToString.call(getter)) && !getter.name.startsWith("bound ");
}

const WORD = /[\w+/=.:%-]/;
const LONGEST_WORD = 200;

/** Shortens text at a word boundary, since redaction cannot recognise half a credential. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  let end = limit;
  while (end > limit - LONGEST_WORD && WORD.test(text.charAt(end - 1))) end--;
  return `${text.slice(0, end)}…`;
}
