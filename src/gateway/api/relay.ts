import type { Handler } from "hono";
import { Failure } from "../../core/failure.ts";
import { bearerToken } from "../auth/authenticate.ts";
import { getGatewayOrigin } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { requireBinding, requireScope } from "../services/caller.ts";
import { acceptRelay } from "../services/relays/relays.ts";

export const connectRelay: Handler<AppEnv> = async (c) => {
  const { principal } = c.var;
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") {
    throw new Failure(
      "invalid_argument",
      "This route takes a WebSocket from `dejabug relay`. A proxy must pass Upgrade on.",
    );
  }
  requireScope(principal, "relay", "A relay");
  // Refused before the hello, so that not even its name reaches the wrong workspace.
  requireBinding(principal, c.req.query("workspace"));

  const response = await acceptRelay(c.env, principal, bearerToken(c.req.raw) ?? "", getGatewayOrigin(c));
  // An object's headers are frozen, and a refusal is still to be given its request id.
  return response.webSocket ? response : new Response(response.body, response);
};
