import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { codeOf, FAILURE_CODES, Failure, messageOf } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { type Gateway, timeoutMs } from "./account.ts";
import { proxyAgentFor } from "./proxy.ts";

const Refusal = z.object({ error: z.object({ code: z.enum(FAILURE_CODES).catch("internal"), message: z.string() }) });

/** A GET, or with a body a POST. On node:http, because fetch adds a quarter of a second to a short command. */
export async function callGateway<T>(gateway: Gateway, path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
  const { origin, token } = gateway;
  const options = {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    agent: proxyAgentFor(gateway),
    signal: AbortSignal.timeout(timeoutMs()),
  };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const send = origin.startsWith("https:") ? https : http;
      send(origin + path, options, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
    if (response.statusCode !== 200) throw await refusalOf(origin, response);
    const answer = parseJson(schema, await text(response));
    if (answer === undefined) throw notAGateway(origin, response);
    return answer;
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (options.signal.aborted) throw new Failure("timeout", `${origin} did not answer within ${timeoutMs()} ms.`);
    throw unreachable(origin, error);
  }
}

/** The gateway's own reason for a status, or else word that something other than the gateway answered. */
export async function refusalOf(origin: string, response: IncomingMessage): Promise<Failure> {
  const refusal = parseJson(Refusal, await text(response).catch(() => ""));
  return refusal ? new Failure(refusal.error.code, refusal.error.message) : notAGateway(origin, response);
}

export function unreachable(origin: string, error: unknown): Failure {
  return new Failure("unavailable", `Cannot reach the gateway at ${origin} (${codeOf(error) ?? messageOf(error)}).`);
}

function notAGateway(origin: string, { statusCode }: IncomingMessage): Failure {
  return new Failure(
    "unavailable",
    `${origin} answered HTTP ${statusCode}, but not as a Dejabug gateway. Check the address, and any proxy in between.`,
  );
}
