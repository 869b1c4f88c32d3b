import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import { Failure } from "../../core/failure.ts";
import { isTooDeep, MAX_JSON_DEPTH, parseJson } from "../../core/json.ts";

const MB = 1024 * 1024;
export const MAX_CALL_BYTES = 4 * MB;
export const MAX_FORM_BYTES = 16 * 1024;
const DISCARD_MS = 1_000;
const Anything = z.unknown();

/** A request's or a response's body, or undefined as soon as it passes `maxBytes`. */
export async function readText({ body }: Request | Response, maxBytes: number): Promise<string | undefined> {
  const decoder = new TextDecoder();
  let [text, size] = ["", 0];
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    size += chunk.byteLength;
    if (size > maxBytes) return undefined;
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** The body as JSON, or undefined when it is not JSON. */
export async function readJson(request: Request, maxBytes = MAX_CALL_BYTES): Promise<unknown> {
  const body = parseJson(Anything, await readWithin(request, maxBytes));
  if (!isTooDeep(body)) return body;
  throw new Failure("too_large", `The request body is nested too deeply: the limit is ${MAX_JSON_DEPTH} levels.`);
}

/** The body as a form, or undefined when it is of another type. */
export async function readForm(request: Request, maxBytes = MAX_FORM_BYTES): Promise<URLSearchParams | undefined> {
  const text = await readWithin(request, maxBytes);
  const isForm = /^application\/x-www-form-urlencoded\b/i.test(request.headers.get("Content-Type") ?? "");
  return isForm ? new URLSearchParams(text) : undefined;
}

/** A refusal sent while the client is still writing reaches it as a broken pipe, so it gets a moment to finish. */
export async function discardBody({ body }: Request): Promise<void> {
  if (body && !body.locked) await withDeadline(body.pipeTo(new WritableStream()), DISCARD_MS, "").catch(() => {});
}

async function readWithin(request: Request, maxBytes: number): Promise<string> {
  const length = Number(request.headers.get("Content-Length"));
  // A body cannot exceed its Content-Length, and one read costs less than a stream.
  if (length > 0 && length <= maxBytes) return new TextDecoder().decode(await request.arrayBuffer());
  const text = length > maxBytes ? undefined : await readText(request, maxBytes);
  if (text !== undefined) return text;
  const limit = maxBytes >= MB ? `${maxBytes / MB} MB. Send the part that shows the error` : `${maxBytes / 1024} KB`;
  throw new Failure("too_large", `The request body is too large: the limit is ${limit}.`);
}
