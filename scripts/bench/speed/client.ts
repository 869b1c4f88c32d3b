import { Agent, request } from "node:http";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from "@modelcontextprotocol/server";

export interface Caller {
  url: string;
  key: string;
  /** Speaks revision 2026-07-28 rather than 2025-11-25. */
  isStateless?: boolean;
}

const METHOD = "tools/call";
const STATELESS = "2026-07-28";
const ENVELOPE = {
  [PROTOCOL_VERSION_META_KEY]: STATELESS,
  [CLIENT_INFO_META_KEY]: { name: "bench", version: "1" },
  [CLIENT_CAPABILITIES_META_KEY]: {},
};

// The server closes a connection after five idle seconds.
const agent = new Agent({ keepAlive: true, timeout: 2_000 });

export function post({ url, key }: Caller, path: string, message: object, more: object = {}): Promise<string> {
  const headers = {
    Authorization: `Bearer ${key}`,
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2025-11-25",
    ...more,
  };
  return new Promise((resolve, reject) => {
    request(url + path, { method: "POST", agent, headers }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk) => (text += chunk)).on("end", () => resolve(text));
    })
      .on("error", reject)
      .end(JSON.stringify(message));
  });
}

/** Fails unless the answer matches, so that a quick refusal is never timed as a success. */
export async function callTool(caller: Caller, name: string, args: object, expected: RegExp): Promise<string> {
  const params = { name, arguments: args, _meta: caller.isStateless ? ENVELOPE : undefined };
  const headers = caller.isStateless
    ? { "MCP-Protocol-Version": STATELESS, "Mcp-Method": METHOD, "Mcp-Name": name }
    : {};
  const answer = await post(caller, "/mcp", { jsonrpc: "2.0", id: 1, method: METHOD, params }, headers);
  if (expected.test(answer)) return answer;
  throw new Error(`${name} should have matched ${expected}, and answered: ${answer.slice(-1_500)}`);
}
