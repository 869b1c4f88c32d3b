import type { Channel } from "./channel.ts";
import { Evaluated, type Property, type RemoteObject } from "./protocol.ts";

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

export function isFetchSlot({ name }: { name: string }): boolean {
  return SLOT.test(name);
}

/** A plain object that stands for a `Response`, a `Request` or a `Headers` with these properties. */
export async function summariseFetchObject(
  channel: Channel,
  properties: Property[],
): Promise<RemoteObject | undefined> {
  const { objectId, subtype } = properties.find(isFetchSlot)?.value ?? {};
  if (!objectId || subtype) return undefined;
  const call = { objectId, functionDeclaration: SUMMARY, silent: true };
  const { result, exceptionDetails } = await channel.ask("Runtime.callFunctionOn", call, Evaluated);
  return result.objectId && !exceptionDetails ? result : undefined;
}
