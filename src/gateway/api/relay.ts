import type { Handler } from "hono";
import type { Session } from "../../../durable-objects/hub/session.ts";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { digest } from "../../core/digest.ts";
import { Failure } from "../../core/failure.ts";
import { isGrantId } from "../../core/ids.ts";
import { bearerToken } from "../auth/bearer.ts";
import { requireBinding } from "../auth/binding.ts";
import { requireScope } from "../auth/scope.ts";
import type { AppEnv } from "../http/env.ts";

export const connectRelay: Handler<AppEnv> = async (c) => {
  const { principal } = c.var;
  const { credentialId, workspace, user } = principal;
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") {
    throw new Failure(
      "invalid_argument",
      "This route takes a WebSocket from `dejabug relay`. A proxy must pass Upgrade on.",
    );
  }
  requireScope(principal, "relay", "A relay");
  // Refused before the hello, so that not even its name reaches the wrong workspace.
  requireBinding(principal, c.req.query("workspace"));

  // A new request, so that nothing the caller wrote can pass for the principal.
  const handle = isGrantId(credentialId) ? credentialId : digest(bearerToken(c.req.raw) ?? "");
  const session: Session = { principal, handle, connectedAt: Date.now() };
  const handover = `https://hub/?${new URLSearchParams({ session: JSON.stringify(session) })}`;
  const response = await new Tenant(c.env, workspace.id).hub(user.id, (hub) =>
    hub.fetch(handover, { headers: { Upgrade: "websocket" } }),
  );
  // An object's headers are frozen, and a refusal is still to be given its request id.
  return response.webSocket ? response : new Response(response.body, response);
};
