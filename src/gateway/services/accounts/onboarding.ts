import { ACCOUNT_SCOPE } from "../../../core/principal.ts";
import { readFirstSteps } from "../../../db/errors/list.ts";
import { readRoster } from "../../../db/teams.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { listClients } from "./credentials.ts";

/** How far a member has got with setting up. Agents and relays are their own. The rest is the workspace's. */
export interface Progress {
  clientNames: string[];
  hasHadAgent: boolean;
  relaysOnline: number;
  hasHadRelay: boolean;
  hasError: boolean;
  hasFix: boolean;
  hasTeammate: boolean;
}

export async function readProgress(caller: Caller): Promise<Progress> {
  const { env, user, workspace } = caller;
  const [clients, relays, history, steps, roster] = await Promise.all([
    listClients(caller, workspace.id),
    tenantFor(caller).hub(user.id, (hub) => hub.online()),
    tenantFor(caller).hub(user.id, (hub) => hub.history()),
    readFirstSteps(journalFor(caller)),
    workspace.kind === "team" ? readRoster(env, workspace.name) : undefined,
  ]);
  return {
    // `dejabug login` is no agent. Nor is a key, which setup makes before any agent has run.
    clientNames: clients.filter(({ scopes }) => !scopes.includes(ACCOUNT_SCOPE)).map(({ client }) => client),
    // An agent that has only a key leaves no sign of its own while a relay runs.
    hasHadAgent: history.hasHadAgent || (history.hasHadRelay && steps.hasError),
    relaysOnline: relays.length,
    hasHadRelay: history.hasHadRelay,
    ...steps,
    hasTeammate: roster !== undefined && roster.members.length + roster.invitations.length > 1,
  };
}
