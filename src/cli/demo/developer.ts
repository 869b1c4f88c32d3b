import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type * as z from "zod";
import { addUser } from "../../client/admin.ts";
import type { Gateway } from "../../client/gateway.ts";
import { Failure } from "../../core/failure.ts";
import { VERSION } from "../../core/version.ts";
import { Grants } from "../../relay/grants/grants.ts";
import { runRelay } from "../../relay/relay.ts";
import { openRoot } from "../../relay/root.ts";
import { COMMAND } from "./shop.ts";

interface Developer {
  call<T>(tool: string, args: Record<string, unknown>, answer: z.ZodType<T>): Promise<T>;
}

/** A member of the demo's team, with a relay on `folder` and an MCP client. Both end when `signal` aborts. */
export async function joinTeam(
  gateway: Gateway,
  email: string,
  folder: string,
  signal: AbortSignal,
): Promise<Developer> {
  const { api_key: key } = await addUser(gateway, { email, team: "shop" });
  const root = await openRoot(folder);
  const grants = await Grants.from(root, { allowRun: [COMMAND] });
  await new Promise<void>((onReady, reject) => {
    const account = { ...gateway, token: key, workspace: undefined };
    runRelay({ root, grants, account, signal, report: () => {}, onReady }).then(onReady, reject);
  });

  const client = new Client({ name: "dejabug-demo", version: VERSION }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", gateway.origin), { requestInit }));
  signal.addEventListener("abort", () => void client.close());

  return {
    async call(name, args, answer) {
      const { structuredContent } = await client.callTool({ name, arguments: args }, { signal });
      const parsed = answer.safeParse(structuredContent);
      if (parsed.success) return parsed.data;
      throw new Failure("internal", `The demo failed: ${name} answered ${JSON.stringify(structuredContent)}`);
    },
  };
}
