import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { getAddress } from "../port.ts";
import { type Backend, SqlError } from "./backend.ts";
import { type NeonRequest, parseNeonRequest } from "./neon-request.ts";
import { BRIDGE_HOST } from "./settings.ts";

interface Bridge {
  port: number;
  close(): void;
}

type Answer = [status: number, body: unknown];

/** Serves Neon's SQL-over-HTTP protocol on loopback, so the Worker has one way to reach any Postgres. */
export async function startBridge(backend: Backend, secret: string, port: number): Promise<Bridge> {
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request, backend, secret);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  // Leave it to the client to close an idle connection, or it could send a write just as we hang up.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, BRIDGE_HOST), "listening");
  return {
    port: getAddress(server).port,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(request: IncomingMessage, backend: Backend, secret: string): Promise<Answer> {
  if (!carriesSecret(request, secret)) return [401, { message: "The connection string's password is wrong." }];

  let parsed: NeonRequest;
  try {
    parsed = parseNeonRequest(request.headers, await json(request));
  } catch (error) {
    return [400, { message: getErrorMessage(error) }];
  }

  try {
    const results = await backend.transact(parsed.statements, parsed.modes);
    return [200, parsed.isBatch ? { results } : results[0]];
  } catch (error) {
    if (error instanceof SqlError) return [400, { ...error.fields, message: error.message }];
    return [503, { message: `The database is unavailable: ${getErrorMessage(error) || getErrorCode(error)}` }];
  }
}

function carriesSecret(request: IncomingMessage, secret: string): boolean {
  const url = String(request.headers["neon-connection-string"]);
  return URL.canParse(url) && timingSafeEqual(digest(new URL(url).password), digest(secret));
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
