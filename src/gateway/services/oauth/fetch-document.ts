import * as z from "zod";
import { fetchNamedByOperator } from "../../../../durable-objects/env.ts";
import { Failure } from "../../../core/failure.ts";
import { parseJson } from "../../../core/json.ts";
import type { Env } from "../../http/env.ts";
import { readText } from "../../http/request-body.ts";

const TIMEOUT_MS = 10_000;
/** An address, a name with no dot, or a name under a suffix that is kept for private use. */
const NOT_PUBLIC = /^[\d.]+$|^\[|^[^.]*\.?$|\.(?:localhost|local|internal|home\.arpa)\.?$/;

/**
 * Fetches JSON from an address that a stranger chose. The name is checked here. Where it leads is checked by the
 * runtime, whose `fetch` connects to public addresses only.
 */
export async function fetchDocument(env: Env, address: string, maxBytes: number): Promise<unknown> {
  const { protocol, host, hostname } = new URL(address);
  const fail = (problem: string): Failure => new Failure("refused", `${address} ${problem}.`);
  const isTrusted = env.DEJABUG_TRUSTED_CLIENT_HOSTS?.split(",").some((entry) => entry.trim().toLowerCase() === host);
  if (protocol !== "https:" || (NOT_PUBLIC.test(hostname) && !isTrusted)) throw fail("is not a public https address");

  const init: RequestInit = {
    headers: { Accept: "application/json", "User-Agent": "Dejabug" },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const unreachable = (): never => {
    throw fail("could not be fetched");
  };
  const response = await (isTrusted ? fetchNamedByOperator(env, address, init) : fetch(address, init)).catch(
    unreachable,
  );
  if (response.status !== 200) throw fail(`answered HTTP ${response.status}, where 200 with no redirect is needed`);
  const text = await readText(response, maxBytes).catch(unreachable);
  if (text === undefined) throw fail(`is larger than ${maxBytes / 1024} KB`);
  const document = parseJson(z.unknown(), text);
  if (document === undefined) throw fail("is not JSON");
  return document;
}
