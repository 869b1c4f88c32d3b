import { ACCOUNT_SCOPE } from "../../../../core/principal.ts";
import { listKeys } from "../../../../db/api-keys.ts";
import { firstSteps } from "../../../../db/errors/daily-counts.ts";
import { readRoster } from "../../../../db/teams.ts";
import type { Member } from "../member.tsx";
import { oneLine } from "../parts/one-line.ts";
import { clientsHere } from "../settings/clients.tsx";
import { works } from "../settings/keys.tsx";

/** Clients and relays are the member's own. The rest is the workspace's. */
export interface Progress {
  connected: string[];
  relaysOnline: number;
  hasHadRelay: boolean;
  hasError: boolean;
  hasFix: boolean;
  hasTeammate: boolean;
}

export async function progressOf(member: Member): Promise<Progress> {
  const { c, user, place, tenant } = member;
  const [clients, keys, relays, hasHadRelay, steps, roster] = await Promise.all([
    clientsHere(member),
    listKeys(c.env, { userId: user.id, workspaceId: place.id }),
    tenant.hub(user.id, (hub) => hub.online()),
    tenant.hub(user.id, (hub) => hub.hasHadRelay()),
    firstSteps(member.journal),
    place.kind === "team" ? readRoster(c.env, place.name) : undefined,
  ]);
  const names = [
    // `dejabug login` is no agent. The key that it makes for one is listed.
    ...clients.filter(({ scopes }) => !scopes.includes(ACCOUNT_SCOPE)).map(({ client }) => oneLine(client, 60)),
    // The operator's keys have no name, and a first run makes one unasked, so that alone shows nothing.
    ...keys
      .filter((key) => works(key) && (key.name || steps.hasError))
      .map(({ name }) => (name ? `the key “${oneLine(name, 60)}”` : "a key")),
  ];
  return {
    connected: [...new Set(names)],
    relaysOnline: relays.length,
    hasHadRelay,
    ...steps,
    hasTeammate: roster !== undefined && roster.members.length + roster.invitations.length > 1,
  };
}
