import { CAPTURE, plain, startOf, stringValue, type Value, type Variable } from "../../../core/debug/value.ts";
import { isFetchSlot } from "./fetch-objects.ts";
import type { Members } from "./members.ts";
import type { Preview, Property, RemoteObject } from "./protocol.ts";

/** Past this many requests for one frame, what V8 volunteered has to do. */
const FETCHES = 60;
/** V8's previews cut a longer string in the middle, where redaction could no longer know it for a secret. */
const PREVIEW_CHARS = 100;
const SHOWN_AS_TEXT = new Set([
  "date",
  "regexp",
  "error",
  "node",
  "weakmap",
  "weakset",
  "generator",
  "iterator",
  "arraybuffer",
]);
const LISTS = new Set(["array", "typedarray", "set"]);

/** Copies values out of a paused program, for one answer. */
export class ValueReader {
  readonly #members: Members;
  #fetchesLeft = FETCHES;

  constructor(members: Members) {
    this.#members = members;
  }

  async variable({ name, value }: Pick<Property, "name" | "value">, depth: number = CAPTURE.depth): Promise<Variable> {
    return { name, value: value ? await this.value(value, depth) : plain("[getter]") };
  }

  async value(object: RemoteObject, depth: number = CAPTURE.depth): Promise<Value> {
    if (!object.objectId || !isContainer(object)) return leafOf(object);
    const container = containerOf(object);
    if (depth === 0) return container;

    const { preview } = object;
    if ((preview && isWhole(object, preview, depth)) || this.#fetchesLeft-- <= 0) {
      return {
        ...container,
        members: preview?.properties.map(fromPreview),
        omitted: preview?.overflow ? 1 : undefined,
      };
    }
    const limit = depth >= CAPTURE.depth ? CAPTURE.members : CAPTURE.innerMembers;
    const { properties, omitted } = await this.#members.first(object, limit);
    const members = await Promise.all(properties.map((property) => this.variable(property, depth - 1)));
    return { ...container, members, omitted };
  }
}

function isContainer({ type, subtype = "" }: RemoteObject): boolean {
  return type === "object" && subtype !== "null" && !SHOWN_AS_TEXT.has(subtype);
}

function containerOf({ subtype = "", description = "" }: RemoteObject): Value {
  const text = /^(?:Object|Array\(\d+\))$/.test(description) ? "" : description;
  return { kind: LISTS.has(subtype) ? "list" : "record", text };
}

function leafOf({ type, subtype, value, length, description = "" }: RemoteObject): Value {
  if (typeof value === "string") return stringValue(value, length);
  // Its description is its source, which may be from a file that the read rules keep in.
  if (type === "function") return plain(description.startsWith("class") ? "[class]" : "[function]");
  if (subtype === "error") return plain(withoutStack(description));
  if (subtype === "date") return plain(description.replace(/ \(.*/, ""));
  return plain(startOf(description) || String(value));
}

export function withoutStack(description: string): string {
  return startOf(description).replace(/\n\s+at .*/s, "");
}

/** Whether the preview that came with an object says all that asking for its members would. */
function isWhole({ subtype = "" }: RemoteObject, { overflow, properties }: Preview, depth: number): boolean {
  if (overflow || ["map", "set", "typedarray"].includes(subtype) || properties.some(isFetchSlot)) return false;
  return properties.every((each) => (isContainer(each) ? depth === 1 : (each.value?.length ?? 0) < PREVIEW_CHARS));
}

function fromPreview({ name, type, subtype, value = "" }: Preview["properties"][number]): Variable {
  const object = { type, subtype, description: value };
  if (type === "accessor") return { name, value: plain("[getter]") };
  if (isContainer(object)) return { name, value: containerOf(object) };
  if (value.length >= PREVIEW_CHARS) return { name, value: plain("[long text]") };
  return { name, value: type === "string" ? stringValue(value) : leafOf(object) };
}
