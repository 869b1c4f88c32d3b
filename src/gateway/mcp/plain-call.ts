import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  classifyInboundRequest,
  type Implementation,
  isJsonContentType,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import * as z from "zod";

// The SDK's handler makes a server for each request, and answers an old client with an event stream. That costs more
// than a lookup does, and every revision allows plain JSON. Tests hold these answers equal to the SDK's.

const STATELESS_REVISION = "2026-07-28";
const RESERVED_PREFIX = "io.modelcontextprotocol/";
const ENVELOPE_KEYS: string[] = [PROTOCOL_VERSION_META_KEY, CLIENT_INFO_META_KEY, CLIENT_CAPABILITIES_META_KEY];

const Id = z.union([z.string(), z.int()]);

/** Strict, so that all which might mean something more is left to the SDK. */
const Message = z.strictObject({
  jsonrpc: z.literal("2.0"),
  id: Id,
  method: z.literal("tools/call"),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()),
    _meta: z.looseObject({ progressToken: Id.optional() }).optional(),
  }),
});
type Message = z.infer<typeof Message>;

export interface PlainCall {
  message: Message;
  isStateless: boolean;
}

/** A tool call in which the SDK would find no fault, and nothing to do but call the tool. */
export function plainCallOf({ method, headers }: Request, body: unknown): PlainCall | undefined {
  const message = method === "POST" && speaksJson(headers) && Message.safeParse(body).data;
  if (!message) return undefined;

  const revision = headers.get("MCP-Protocol-Version") ?? "";
  const reserved = Object.keys(message.params._meta ?? {}).filter((key) => key.startsWith(RESERVED_PREFIX));
  const isStateless = revision === STATELESS_REVISION;
  const isInOrder = isStateless
    ? reserved.every((key) => ENVELOPE_KEYS.includes(key)) && hasSoundEnvelope(message, headers)
    : reserved.length === 0 && SUPPORTED_PROTOCOL_VERSIONS.includes(revision);
  return isInOrder ? { message, isStateless } : undefined;
}

export function plainAnswer(
  { message, isStateless }: PlainCall,
  answer: CallToolResult,
  server: Implementation,
): Response {
  const result = isStateless
    ? { ...answer, resultType: "complete", _meta: { ...answer._meta, [SERVER_INFO_META_KEY]: server } }
    : answer;
  return Response.json({ result, jsonrpc: "2.0", id: message.id });
}

function speaksJson(headers: Headers): boolean {
  const accept = headers.get("Accept") ?? "";
  return (
    isJsonContentType(headers.get("Content-Type")) &&
    accept.includes("application/json") &&
    accept.includes("text/event-stream")
  );
}

function hasSoundEnvelope(body: Message, headers: Headers): boolean {
  return (
    headers.get("Mcp-Method") === body.method &&
    headers.get("Mcp-Name") === body.params.name &&
    classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: STATELESS_REVISION, body }).kind === "modern"
  );
}
