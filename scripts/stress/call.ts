import http from "node:http";
import * as z from "zod";
import type { Gateway } from "../../src/client/gateway.ts";
import { send } from "../../src/client/http.ts";
import { getErrorMessage } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";

/** Past the gateway's own deadline of 50 s. */
const PATIENCE_MS = 60_000;

// workerd closes a connection after 5 idle seconds. Closing ours first keeps a call from crossing that.
http.globalAgent = new http.Agent({ keepAlive: true, timeout: 2_000 });

const Reply = z.object({
  result: z.object({
    structuredContent: z.looseObject({ error: z.looseObject({ code: z.string().optional() }).optional() }),
    isError: z.boolean().optional(),
  }),
});

export interface Called {
  /** `ok`, a tool's error code, `HTTP` and a status, `not connected` or `no answer`. */
  outcome: string;
  value?: unknown;
  retryAfter?: string | undefined;
}

/** One `tools/call`, sent once. It never throws. */
export async function callTool(gateway: Gateway, name: string, args: object): Promise<Called> {
  const headers = {
    Authorization: `Bearer ${gateway.token}`,
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-11-25",
  };
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
  try {
    const { status, body, retryAfter } = await send(gateway, "/mcp/all", headers, request, { ms: PATIENCE_MS });
    if (status !== 200) return { outcome: `HTTP ${status}`, retryAfter };
    const result = parseJson(Reply, /^data: ?(\{.*)/m.exec(body)?.[1] ?? body)?.result;
    if (!result) return { outcome: "no answer" };
    const value = result.structuredContent;
    return result.isError ? { outcome: value.error?.code ?? "internal" } : { outcome: "ok", value };
  } catch (error) {
    return { outcome: getErrorMessage(error).includes("ECONNREFUSED") ? "not connected" : "no answer" };
  }
}
