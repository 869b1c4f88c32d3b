import type { Handler } from "hono";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure } from "../../core/failure.ts";
import type { AppEnv } from "../env.ts";

export const connectRelay: Handler<AppEnv> = (c) => {
  const { principal } = c.var;
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") {
    throw new Failure(
      "invalid_argument",
      "This route takes a WebSocket from `dejabug relay`. A proxy must pass Upgrade on.",
    );
  }
  if (!principal.scopes.includes("relay")) {
    throw new Failure("forbidden", "This key lacks the relay scope. Ask the gateway's operator for one that has it.");
  }
  // Refused before the hello, so that not even its name reaches the team.
  if (c.req.query("workspace") === "private" && principal.workspace.kind !== "private") {
    throw new Failure(
      "forbidden",
      `The stored key is for the team ${principal.workspace.name}, and this checkout is private. To share it with the team, pass the key in DEJABUG_API_KEY.`,
    );
  }

  // A new request, so that nothing the caller wrote can pass for the principal.
  const handover = `https://hub/?${new URLSearchParams({ principal: JSON.stringify(principal) })}`;
  return new Tenant(c.env, principal.workspace.id).hub(principal.user.id, (hub) =>
    hub.fetch(handover, { headers: { Upgrade: "websocket" } }),
  );
};
