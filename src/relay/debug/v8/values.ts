import { CAPTURE, plain, stringValue, truncateText, type Value, type Variable } from "../../../core/debug/value.ts";
import { isFetchSlot } from "./fetch-objects.ts";
import type { Members } from "./members.ts";
import type { Preview, Property, RemoteObject } from "./protocol.ts";

/** After this many requests for one frame, only the previews that V8 sent unasked are used. */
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
    if (!object.objectId || !isContainer(object)) return describeLeaf(object);
    const container = describeContainer(object);
    if (depth === 0) return container;

    const { preview } = object;
    if ((preview && isWhole(object, preview, depth)) || this.#fetchesLeft-- <= 0) {
      return {
        ...container,
        members: preview?.properties.map(convertPreview),
        omitted: preview?.overflow ? 1 : undefined,
      };
    }
    const limit = depth >= CAPTURE.depth ? CAPTURE.members : CAPTURE.innerMembers;
    const { properties, omitted } = await this.#members.readFirst(object, limit);
    const members = await Promise.all(properties.map((property) => this.variable(property, depth - 1)));
    return { ...container, members, omitted };
  }
}

function isContainer({ type, subtype = "" }: RemoteObject): boolean {
  return type === "object" && subtype !== "null" && !SHOWN_AS_TEXT.has(subtype);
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
