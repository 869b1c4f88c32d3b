import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { codeOf, FAILURE_CODES, Failure, messageOf } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { type Gateway, timeoutMs } from "./gateway.ts";
import { proxyAgentFor } from "./proxy.ts";

const Refusal = z.object({ error: z.object({ code: z.enum(FAILURE_CODES).catch("internal"), message: z.string() }) });

export interface Answer {
  status: number | undefined;
  body: string;
}

/** A GET, or with a body a POST. */
export async function callGateway<T>(gateway: Gateway, path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
  const headers = { Authorization: `Bearer ${gateway.token}`, "Content-Type": "application/json" };
  const answer = await send(gateway, path, headers, body && JSON.stringify(body));
  const value = answer.status === 200 ? parseJson(schema, answer.body) : undefined;
  if (value === undefined) throw refusalIn(gateway.origin, answer);
  return value;
}

/** On node:http, because fetch adds a quarter of a second to a short command. */
export async function send(
  gateway: Omit<Gateway, "token">,
  path: string,
  headers: Record<string, string>,
  body: string | undefined,
): Promise<Answer> {
  const { origin } = gateway;
  const signal = AbortSignal.timeout(timeoutMs());
  const options = { method: body ? "POST" : "GET", headers, agent: proxyAgentFor(gateway), signal };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (origin.startsWith("https:") ? https : http)(origin + path, options, resolve)
        .on("error", reject)
        .end(body);
    });
    return { status: response.statusCode, body: await text(response) };
  } catch (error) {
    if (signal.aborted) throw new Failure("timeout", `${origin} did not answer within ${timeoutMs()} ms.`);
    throw unreachable(origin, error);
  }
}

export async function refusalOf(origin: string, response: IncomingMessage): Promise<Failure> {
  return refusalIn(origin, { status: response.statusCode, body: await text(response).catch(() => "") });
}

/** The gateway's own reason for a status, or else word that something other than the gateway answered. */
export function refusalIn(origin: string, { status, body }: Answer): Failure {
  const refusal = parseJson(Refusal, body);
  if (refusal) return new Failure(refusal.error.code, refusal.error.message);
  return new Failure(
    "unavailable",
    `${origin} answered HTTP ${status}, but not as a Dejabug gateway. Check the address, and any proxy in between.`,
  );
}

export function unreachable(origin: string, error: unknown): Failure {
  return new Failure("unavailable", `Cannot reach the gateway at ${origin} (${codeOf(error) ?? messageOf(error)}).`);
}
