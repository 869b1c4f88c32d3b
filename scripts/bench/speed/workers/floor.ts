// The least that a Worker can do for a tool call: the SDK's handler, and one row from one object.

import { DurableObject } from "cloudflare:workers";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";

export class Store extends DurableObject {
  constructor(ctx: DurableObjectState, env: Cloudflare.Env) {
    super(ctx, env);
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS answers AS SELECT 'floor' AS text");
  }

  read(): string {
    return this.ctx.storage.sql.exec<{ text: string }>("SELECT text FROM answers").one().text;
  }
}

export default {
  async fetch(request: Request, env: { STORE: DurableObjectNamespace<Store> }): Promise<Response> {
    const serve = (): Server => {
      const server = new Server({ name: "floor", version: "1" }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/call", async () => ({
        content: [{ type: "text", text: await env.STORE.getByName("one").read() }],
      }));
      return server;
    };
    const parsedBody = await request.json();
    return createMcpHandler(serve).fetch(request, { parsedBody });
  },
};
