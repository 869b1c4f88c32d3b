import { randomUUID } from "node:crypto";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { startCli } from "./cli.ts";
import type { GatewayAddress } from "./gateway.ts";

/** A new user's tool calls, with a relay on `root`. For scripts, which have no test to clean up after them. */
export async function withRelay({ url, dataDir }: GatewayAddress, root: string, { flags = [], env = {} }, work) {
  const admin = { origin: url, token: (await readInstance(dataDir)).adminToken, direct: true };
  const { api_key: key } = await addUser(admin, { email: `dev-${randomUUID()}@example.com` });
  const relay = startCli(["relay", "--root", root, ...flags], {
    env: { DEJABUG_API_BASE: url, DEJABUG_API_KEY: key, ...env },
  });
  const client = new Client({ name: "eval", version: "1" });
  const call = async (name: string, args: object) => {
    for (;;) {
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(content[0].text);
      if (structuredContent.status !== "pending") return structuredContent;
    }
  };
  try {
    await relay.said("ready");
    const requestInit = { headers: { Authorization: `Bearer ${key}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
    return await work(call);
  } finally {
    await Promise.all([client.close(), relay.stop()]);
  }
}
