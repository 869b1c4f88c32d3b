import { readRequestBody } from "@modelcontextprotocol/server";
import { withDeadline } from "../core/deadline.ts";
import { Failure } from "../core/failure.ts";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const DISCARD_MS = 1_000;

/** The body as JSON, or undefined when it is not JSON. */
export async function readJson(request: Request): Promise<unknown> {
  const body = await readRequestBody(request, MAX_BODY_BYTES);
  if (body.tooLarge) {
    throw new Failure(
      "too_large",
      "The request body is too large: the limit is 4 MB. Send the part that shows the error.",
    );
  }
  try {
    return JSON.parse(body.text);
  } catch {
    return undefined;
  }
}

/** A refusal sent while the client is still writing reaches it as a broken pipe, so it gets a moment to finish. */
export async function discardBody({ body }: Request): Promise<void> {
  if (body && !body.locked) await withDeadline(body.pipeTo(new WritableStream()), DISCARD_MS, "").catch(() => {});
}
