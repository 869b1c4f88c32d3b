import { Failure } from "../../core/failure.ts";
import { shorten } from "../../core/text/printable.ts";

/** A URL's host may hold quotes, commas and stars. Ours may not, since it goes into commands and browser flags. */
const PLAIN_HOST = /^(?:[\w.-]+|\[[\da-f:]+\])$/;

/** The origin of an http or https address. */
export function parseOrigin(address: string): string | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && /^https?:$/.test(url.protocol) && PLAIN_HOST.test(url.hostname) ? url.origin : undefined;
}

/** Parses one `--allow-origin`, or one `dejabug allow --origin`. */
export function parseOriginGrant(text: string): string {
  const origin = parseOrigin(text);
  if (origin) return origin;
  throw new Failure(
    "invalid_argument",
    `"${shorten(text, 200)}" cannot be allowed. An origin is a scheme, one host and a port, as in http://localhost:3000.`,
  );
}
