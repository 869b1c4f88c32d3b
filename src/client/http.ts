import type { IncomingMessage } from "node:http";
import * as z from "zod/mini";
import { FAILURE_CODES, Failure, getErrorCode, getErrorMessage } from "../core/failure.ts";
import { parseJson, type Schema } from "../core/json.ts";
import { findProxyAddress, type Gateway, timeoutMs } from "./gateway.ts";

const Refusal = z.object({
  error: z.object({ code: z.catch(z.enum(FAILURE_CODES), "internal"), message: z.string() }),
});

export interface HttpAnswer {
  status: number | undefined;
  body: string;
  /** The Retry-After header. */
  retryAfter?: string | undefined;
}

export interface RequestLimits {
  ms?: number;
  signal?: AbortSignal;
}

/** A GET, or with a body a POST. */
export async function callGateway<T>(gateway: Gateway, path: string, schema: Schema<T>, body?: object): Promise<T> {
  const headers = { Authorization: `Bearer ${gateway.token}`, "Content-Type": "application/json" };
  return parseAnswer(gateway.origin, await send(gateway, path, headers, body && JSON.stringify(body)), schema);
}

/** Parses the body of a 200. Any other answer is thrown as a `Failure`. */
export function parseAnswer<T>(origin: string, answer: HttpAnswer, schema: Schema<T>): T {
  const value = answer.status === 200 ? parseJson(schema, answer.body) : undefined;
  if (value === undefined) throw toFailure(origin, answer);
  return value;
}

/** Uses node:http, because loading fetch adds a quarter of a second to a short command. */
export async function send(
  gateway: Omit<Gateway, "token">,
  path: string,
  headers: Record<string, string>,
  body: string | undefined,
  { ms = timeoutMs(), signal }: RequestLimits = {},
): Promise<HttpAnswer> {
  const { origin } = gateway;
  // TLS and the tunnel are slow to load, and are loaded only for a gateway that needs them.
  const agent = findProxyAddress(gateway) ? (await import("./proxy.ts")).createProxyAgent(gateway) : undefined;
  const { request } = process.getBuiltinModule(origin.startsWith("https:") ? "node:https" : "node:http");
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<HttpAnswer>((resolve, reject) => {
      const sent = request(origin + path, { method: body ? "POST" : "GET", headers, agent, signal }, (response) => {
        const retryAfter = response.headers["retry-after"];
        readBody(response).then((text) => resolve({ status: response.statusCode, body: text, retryAfter }), reject);
      });
      timer = setTimeout(() => {
        reject(new Failure("timeout", `${origin} did not answer within ${ms} ms.`));
        sent.destroy();
      }, ms).unref();
      sent.on("error", reject).end(body);
    });
  } catch (error) {
    throw error instanceof Failure ? error : unreachable(origin, error);
  } finally {
    clearTimeout(timer);
  }
}

function readBody(response: IncomingMessage): Promise<string> {
  let body = "";
  return new Promise((resolve, reject) => {
    response.setEncoding("utf8").on("data", (chunk: string) => {
      body += chunk;
    });
    response.on("end", () => resolve(body)).on("error", reject);
  });
}

export async function readFailure(origin: string, response: IncomingMessage): Promise<Failure> {
  return toFailure(origin, { status: response.statusCode, body: await readBody(response).catch(() => "") });
}

/** The gateway's own error, or else a failure saying that something other than the gateway answered. */
export function toFailure(origin: string, { status, body }: HttpAnswer): Failure {
  const refusal = parseJson(Refusal, body);
  if (refusal) return new Failure(refusal.error.code, refusal.error.message);
  const remedy = "Check the address, and any proxy in between.";
  return new Failure("unavailable", `${origin} answered HTTP ${status}, but not as a Dejabug gateway. ${remedy}`);
}

export function unreachable(origin: string, error: unknown): Failure {
  const cause = getErrorCode(error) ?? getErrorMessage(error);
  return new Failure("unavailable", `Cannot reach the gateway at ${origin} (${cause}).`);
}
