import type { Incoming } from "./env.ts";

const LOOPBACK = /^(?:127\.|::1$)/;

/** Who is calling, for rate limits: an IPv4 address, or the /64 that one IPv6 subscriber holds. */
export function clientAddress({ env, req: { raw } }: Incoming): string {
  // Bare workerd reports its peer here. Cloudflare does not, and sets a header that no caller can forge.
  const reported: unknown = raw.cf && Reflect.get(raw.cf, "clientIp");
  if (typeof reported !== "string") return toNetwork(raw.headers.get("CF-Connecting-IP") ?? "");

  const peer = stripAddress(reported);
  // workerd speaks plain HTTP, so an https address means a proxy. Only the last entry is the proxy's own.
  const isProxy = LOOPBACK.test(peer) || /^https:/i.test(env.DEJABUG_PUBLIC_URL ?? "");
  const forwarded = isProxy ? raw.headers.get("X-Forwarded-For")?.split(",").at(-1)?.trim() : undefined;
  return toNetwork(forwarded ? stripAddress(forwarded) : peer);
}

/** Without a port, brackets, or IPv6's wrapping of an IPv4 address. */
function stripAddress(address: string): string {
  return address
    .replace(/^\[(.*)\](?::\d+)?$/, "$1")
    .replace(/^::ffff:(?=\d+\.)/i, "")
    .replace(/^([\d.]+):\d+$/, "$1");
}

function toNetwork(address: string): string {
  const canonical = address.includes(":") && URL.parse(`http://[${address}]`)?.hostname.slice(1, -1);
  if (!canonical) return address;
  const [head = [], tail = []] = canonical.split("::").map((part) => (part ? part.split(":") : []));
  const zeros = Array.from({ length: 8 - head.length - tail.length }, () => "0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}
