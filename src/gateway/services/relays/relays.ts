import type { OnlineRelay, Session } from "../../../../durable-objects/hub/connections.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, type Result } from "../../../core/failure.ts";
import { isGrantId } from "../../../core/ids.ts";
import type { Principal } from "../../../core/principal.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import type { OutputOf } from "../../../core/protocol/operations.ts";
import type { Env } from "../../http/env.ts";
import { type Caller, createCaller, tenantFor } from "../caller.ts";
import { chooseProject, listConnections, type ProjectChoice, type ProjectHints } from "../choose-project.ts";
import { askRelay, askRelayBriefly } from "./ask.ts";

/** Each is a call of its own, and one request can make only so many. */
export const MAX_RELAYS_ASKED = 30;

/** Hands a relay's WebSocket to its user's hub. `token` is the credential that it was authenticated by. */
export function acceptRelay(env: Env, principal: Principal, token: string, origin: string): Promise<Response> {
  const { credentialId, user } = principal;
  const handle = isGrantId(credentialId) ? credentialId : digest(token);
  const session: Session = { principal, handle, origin, connectedAt: Date.now() };
  // A new request, so that nothing the caller wrote can pass for the principal.
  const url = `https://hub/?${new URLSearchParams({ session: JSON.stringify(session) })}`;
  const tenant = tenantFor(createCaller(env, principal));
  return tenant.hub(user.id, (hub) => hub.fetch(url, { headers: { Upgrade: "websocket" } }));
}

export interface ListedRelay extends OnlineRelay {
  /** Its grants and history. Undefined when it did not answer in time, or was not asked. */
  description: Result<OutputOf<"describe_relay">> | undefined;
  wasAsked: boolean;
}

/** The caller's relays that are connected, newest first. */
export async function listRelays(caller: Caller): Promise<ListedRelay[]> {
  const relays: OnlineRelay[] = await tenantFor(caller).hub(caller.user.id, (hub) => hub.online());
  return Promise.all(
    relays.map(async (relay, at) => {
      const wasAsked = at < MAX_RELAYS_ASKED;
      const description = wasAsked ? await askRelayBriefly(caller, relay.id, "describe_relay", {}) : undefined;
      return { ...relay, description, wasAsked };
    }),
  );
}

/** Ends one of the caller's relays, until its process is started again. */
export async function disconnectRelay(caller: Caller, id: string): Promise<void> {
  if (await tenantFor(caller).hub(caller.user.id, (hub) => hub.dismiss(id))) return;
  throw new Failure("not_found", "You have no such relay online here. It may have stopped already.");
}

export interface SetupCheck {
  checkouts: Checkout[];
  /** Undefined when several projects are connected, and the hints choose none. */
  choice: ProjectChoice | undefined;
  setup: OutputOf<"describe_setup"> | undefined;
}

/** The caller's checkouts, and the grants and tools of the one that the hints point to. */
export async function checkSetup(caller: Caller, hints: ProjectHints): Promise<SetupCheck> {
  const { checkouts } = await listConnections(caller);
  const choice = await chooseProject(caller, hints).catch((error: unknown) => {
    if (error instanceof Failure && error.code === "ambiguous_project") return undefined;
    throw error;
  });
  const setup = choice?.checkout && (await askRelay(caller, choice.checkout.relayId, "describe_setup", {}));
  return { checkouts, choice, setup };
}
