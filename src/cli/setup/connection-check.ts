import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as z from "zod";
import { timeoutMs } from "../../client/gateway.ts";
import { getErrorMessage } from "../../core/failure.ts";
import { VERSION } from "../../core/version.ts";
import { buildLaunch } from "./launch.ts";

export type ConnectionCheck = { ok: true; tools: number; project: string } | { ok: false; problem: string };

const SAMPLE = "Error: dejabug setup is checking the connection";
const Answer = z.object({ project: z.string() });

/** Starts the server as a client would, and makes a call that has to reach the gateway. A lookup stores nothing. */
export async function checkConnection(): Promise<ConnectionCheck> {
  const launch = buildLaunch("mcp");
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined || name.startsWith("DEJABUG_") ? [] : [[name, value] as const],
  );
  const env = { ...Object.fromEntries(inherited), ...launch.env };
  const transport = new StdioClientTransport({ ...launch, env, stderr: "pipe" });
  let stderr = "";
  transport.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });

  const client = new Client({ name: "dejabug setup", version: VERSION });
  const deadline = { timeout: 2 * timeoutMs() };
  try {
    await client.connect(transport, deadline);
    const { tools } = await client.listTools(undefined, deadline);
    const result = await client.callTool({ name: "lookup_error", arguments: { errorText: SAMPLE } }, deadline);
    const answer = result.isError ? undefined : Answer.safeParse(result.structuredContent).data;
    if (answer) return { ok: true, tools: tools.length, project: answer.project };
    return { ok: false, problem: result.content.map((part) => (part.type === "text" ? part.text : "")).join(" ") };
  } catch (error) {
    return { ok: false, problem: `${getErrorMessage(error)}. ${stderr.slice(-500)}`.trim() };
  } finally {
    await client.close();
  }
}
