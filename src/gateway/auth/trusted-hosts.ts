import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from "@modelcontextprotocol/server";
import type { MiddlewareHandler } from "hono";
import { Failure } from "../../core/failure.ts";
import type { AppEnv } from "../env.ts";

/** Stops DNS rebinding, and web pages that call the gateway from a visitor's browser (MCP, "Streamable HTTP"). */
export const trustedHosts: MiddlewareHandler<AppEnv> = (c, next) => {
  const { DEJABUG_PUBLIC_URL, DEJABUG_ALLOWED_ORIGINS = "" } = c.env;
  const hostnames = localhostAllowedHostnames();
  if (DEJABUG_PUBLIC_URL) hostnames.push(new URL(DEJABUG_PUBLIC_URL).hostname);

  if (!validateHostHeader(c.req.header("Host"), hostnames).ok) {
    throw new Failure(
      "forbidden",
      "This gateway does not answer to that Host. Its operator names it with --public-url or DEJABUG_PUBLIC_URL.",
    );
  }

  const origin = c.req.header("Origin");
  const isListed = DEJABUG_ALLOWED_ORIGINS.split(",").some((entry) => URL.parse(entry.trim())?.origin === origin);
  if (!validateOriginHeader(origin, hostnames).ok && !(isListed && origin !== "null")) {
    throw new Failure(
      "forbidden",
      "That Origin may not call this gateway. Its operator can add it to DEJABUG_ALLOWED_ORIGINS.",
    );
  }
  return next();
};
