import { Failure } from "../../core/failure.ts";
import { shorten } from "../../core/text/printable.ts";

/** The URL standard lets a host hold quotes, commas and stars. An origin is put in commands and in the browser's flags. */
const PLAIN_HOST = /^(?:[\w.-]+|\[[\da-f:]+\])$/;

/** The origin of an http or https address. */
export function originOf(address: string): string | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url && /^https?:$/.test(url.protocol) && PLAIN_HOST.test(url.hostname) ? url.origin : undefined;
}

/** One `--allow-origin`, or one `dejabug allow --origin`. */
export function parseOriginGrant(text: string): string {
  const origin = originOf(text);
  if (origin) return origin;
  throw new Failure(
    "invalid_argument",
    `"${shorten(text, 200)}" cannot be allowed. An origin is a scheme, one host and a port, as in http://localhost:3000.`,
  );
}
