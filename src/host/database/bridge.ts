import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { getAddress } from "../port.ts";
import { type Backend, SqlError, type Statement } from "./backend.ts";
import { BRIDGE_HOST } from "./program.ts";

interface NeonRequest {
  statements: Statement[];
  /** Transaction modes, in SQL. */
  modes: string[];
  isBatch: boolean;
}

const statementSchema = z.object({ query: z.string(), params: z.array(z.string().nullable()).default([]) });
const bodySchema = z.union([z.object({ queries: z.array(statementSchema) }), statementSchema]);

const MODES: Record<string, Map<unknown, string>> = {
  "neon-batch-isolation-level": new Map([
    ["ReadUncommitted", "isolation level read uncommitted"],
    ["ReadCommitted", "isolation level read committed"],
    ["RepeatableRead", "isolation level repeatable read"],
    ["Serializable", "isolation level serializable"],
  ]),
  "neon-batch-read-only": new Map([
    ["true", "read only"],
    ["false", "read write"],
  ]),
  "neon-batch-deferrable": new Map([
    ["true", "deferrable"],
    ["false", "not deferrable"],
  ]),
};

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
  return { port: getAddress(server).port, close: () => server.close().closeAllConnections() };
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

/** Reads a request as Neon's HTTP driver writes it, or throws. */
function parseNeonRequest(headers: IncomingHttpHeaders, body: unknown): NeonRequest {
  const parsed = bodySchema.safeParse(body).data;
  if (!parsed) throw new Error("The body must be {query, params} or {queries}.");
  if (!("queries" in parsed)) return { statements: [parsed], modes: [], isBatch: false };

  const modes = Object.entries(MODES).flatMap(([header, choices]) => {
    if (headers[header] === undefined) return [];
    const mode = choices.get(headers[header]);
    if (!mode) throw new Error(`${header} must be one of ${[...choices.keys()].join(", ")}.`);
    return [mode];
  });
  return { statements: parsed.queries, modes, isBatch: true };
}
