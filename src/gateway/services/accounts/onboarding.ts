import { ACCOUNT_SCOPE } from "../../../core/principal.ts";
import { readFirstSteps } from "../../../db/errors/list.ts";
import { readRoster } from "../../../db/teams.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { isLiveKey, listClients, listOwnKeys } from "./credentials.ts";
/** How far a member has got with setting up. Clients, keys and relays are their own. The rest is the workspace's. */
export interface Progress {
  clientNames: string[];
  keyNames: (string | null)[];
  relaysOnline: number;
  hasHadRelay: boolean;
  hasError: boolean;
  hasFix: boolean;
  hasTeammate: boolean;
}

export async function readProgress(caller: Caller): Promise<Progress> {
  const { env, user, workspace } = caller;
  const [clients, keys, relays, hasHadRelay, steps, roster] = await Promise.all([
    listClients(caller, workspace.id),
    listOwnKeys(caller, workspace.id),
    tenantFor(caller).hub(user.id, (hub) => hub.online()),
    tenantFor(caller).hub(user.id, (hub) => hub.hasHadRelay()),
    readFirstSteps(journalFor(caller)),
    workspace.kind === "team" ? readRoster(env, workspace.name) : undefined,
  ]);
  return {
    // `dejabug login` is no agent. The key that it makes for one is listed.
    clientNames: clients.filter(({ scopes }) => !scopes.includes(ACCOUNT_SCOPE)).map(({ client }) => client),
    // A gateway's first run makes a key with no name unasked, so such a key counts only once an error is stored.
    keyNames: keys.filter((key) => isLiveKey(key) && (key.name || steps.hasError)).map(({ name }) => name),
    relaysOnline: relays.length,
    hasHadRelay,
    ...steps,
    hasTeammate: roster !== undefined && roster.members.length + roster.invitations.length > 1,
  };
}
