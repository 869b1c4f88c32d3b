import { Agent, request } from "node:http";

export interface Caller {
  url: string;
  key: string;
}

// The server closes a connection after five idle seconds.
const agent = new Agent({ keepAlive: true, timeout: 2_000 });

export function post({ url, key }: Caller, path: string, message: object): Promise<string> {
  const headers = {
    Authorization: `Bearer ${key}`,
    Accept: "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2025-11-25",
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
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
  const answer = await post(caller, "/mcp", message);
  if (expected.test(answer)) return answer;
  throw new Error(`${name} should have matched ${expected}, and answered: ${answer.slice(-1_500)}`);
}
