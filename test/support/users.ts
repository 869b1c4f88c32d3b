import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, inject, onTestFinished } from "vitest";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { startCli } from "./cli.ts";
import type { GatewayAddress } from "./gateway.ts";

const INFO = { name: "test", version: "1" };

const CONNECT = {
  "v2 client on 2026-07-28": [
    () => new Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StreamableHTTPClientTransport,
  ],
  "v2 client on the old protocol": [() => new Client(INFO), StreamableHTTPClientTransport],
  "1.x client": [() => new OldClient(INFO), OldTransport],
} as const;

export const CLIENTS = Object.keys(CONNECT);

export const unique = (prefix: string) => `${prefix}-${randomUUID().slice(0, 8)}`;

/** Waits out the window in which a repeat is a double send. */
export const afterDoubleSendWindow = () => sleep(2_100);

export async function newUser({
  gateway = inject("gateway") as GatewayAddress,
  email = `${unique("dev")}@example.com`,
  team = undefined as string | undefined,
  scopes = undefined as string[] | undefined,
  client: kind = CLIENTS[0],
  path = "/mcp",
} = {}) {
  const { adminToken } = await readInstance(gateway.dataDir);
  const admin = { origin: gateway.url, token: adminToken, direct: true };
  const { api_key: key, key_id: keyId } = await addUser(admin, { email, team, scopes });
  const headers = { Authorization: `Bearer ${key}` };

  const [createClient, Transport] = CONNECT[kind];
  const client = createClient();
  await client.connect(new Transport(new URL(path, gateway.url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  const send = (name: string, args: object) => client.callTool({ name, arguments: args });

  async function call(name: string, args: object) {
    const result = await send(name, args);
    expect(result.isError, result.content[0].text).toBeFalsy();
    return result.structuredContent;
  }

  return {
    email,
    key,
    keyId,
    headers,
    client,
    send,
    call,
    lookup: (errorText: string, args = {}) => call("lookup_error", { errorText, ...args }),
    debug: (errorText: string, args = {}) => call("debug_error", { errorText, ...args }),
    report: (answer, result: string, args = {}) =>
      call("report_outcome", { debugLogId: answer.debug_log_id, result, ...args }),

    async fail(name: string, args: object) {
      const result = await send(name, args);
      expect(result.isError, result.content[0].text).toBe(true);
      return result.structuredContent.error;
    },

    /** Debugs an error and reports `fix` as what held. */
    async teach(errorText: string, fix: string, args = {}) {
      const { debug_log_id } = await call("debug_error", { errorText, ...args });
      await call("report_outcome", { debugLogId: debug_log_id, result: "worked_modified", finalFix: fix });
    },

    async relay(root: string, env = {}, flags: string[] = []) {
      const relay = startCli(["relay", "--root", root, ...flags], {
        env: { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: key, ...env },
      });
      onTestFinished(() => void relay.child.kill("SIGKILL"));
      await relay.said("ready");
      return relay;
    },
  };
}
