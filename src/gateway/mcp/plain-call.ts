import { isJsonContentType, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/server";
import * as z from "zod";

// To a client from before 2026-07-28, the SDK's handler answers with an event stream, from a server made for that one
// request. Together they cost more than a lookup does, and those revisions also allow plain JSON.

const Id = z.union([z.string(), z.int()]);

/** Strict, so that all which might mean something more is left to the SDK. */
const PlainCall = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: Id,
  method: z.literal("tools/call"),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()),
    _meta: z.strictObject({ progressToken: Id.optional() }).optional(),
  }),
});

/** A tool call in an old revision, in which the SDK would find no fault. */
export function plainCallOf({ method, headers }: Request, body: unknown): z.infer<typeof PlainCall> | undefined {
  const accept = headers.get("Accept") ?? "";
  const isInOrder =
    method === "POST" &&
    SUPPORTED_PROTOCOL_VERSIONS.includes(headers.get("MCP-Protocol-Version") ?? "") &&
    isJsonContentType(headers.get("Content-Type")) &&
    accept.includes("application/json") &&
    accept.includes("text/event-stream");
  return isInOrder ? PlainCall.safeParse(body).data : undefined;
}
