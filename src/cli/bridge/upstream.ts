import { ProtocolError } from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Gateway } from "../../client/gateway.ts";
import { type RequestLimits, send, toFailure } from "../../client/http.ts";
import { parseJson } from "../../core/json.ts";
import { THROUGH_HEADER, type Through } from "../../core/protocol/bridge.ts";

const Reply = z.union([
  z.object({ error: z.object({ code: z.number(), message: z.string() }) }),
  z.object({ result: z.looseObject({}) }),
]);

interface Request extends RequestLimits {
  path: string;
  method: string;
  params: { name?: string; [name: string]: unknown };
  through?: Through;
}

/** One MCP request. The gateway keeps no session, so there is no handshake, and nothing is lost when it restarts. */
export async function sendMcpRequest<T>(gateway: Gateway, request: Request, schema: z.ZodType<T>): Promise<T> {
  const { path, method, params, through } = request;
  const headers = {
    Authorization: `Bearer ${gateway.token}`,
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-11-25",
    ...(params.name && { "Mcp-Name": encodeURIComponent(params.name.toWellFormed()) }),
    ...(through && { [THROUGH_HEADER]: encodeURIComponent(JSON.stringify(through)) }),
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const answer = await send(gateway, path, headers, body, request);

  const reply = parseJson(Reply, /^data: ?(\{[^\r\n]*)/m.exec(answer.body)?.[1] ?? answer.body);
  if (reply && "error" in reply) throw new ProtocolError(reply.error.code, reply.error.message);
  const result = schema.safeParse(reply?.result);
  if (result.success) return result.data;
  throw toFailure(gateway.origin, answer);
}
