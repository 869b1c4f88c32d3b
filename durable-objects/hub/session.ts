import * as z from "zod";
import { Principal } from "../../src/core/principal.ts";
import { buildRelayId } from "../../src/core/protocol/bridge.ts";
import type { Hello } from "../../src/core/protocol/messages.ts";

/** What a relay's owner is shown of it. Unlike a `relayId`, `id` tells two `dejabug relay`s in one folder apart. */
const Process = z.object({
  id: z.string(),
  kind: z.enum(["relay", "bridge", "server"]),
  version: z.string(),
  machine: z.string(),
});
export type Process = z.infer<typeof Process>;

/** What a socket remembers across hibernation. It serves no checkout until its hello. */
export const Session = z.object({
  principal: Principal,
  /** What the gate knows the credential by. */
  handle: z.string(),
  /** The gateway's own, for telling an old relay where to get an update. Release 0.2.0 stored none. */
  origin: z.string().optional(),
  connectedAt: z.number(),
  relayId: z.string().optional(),
  process: Process.optional(),
});
export type Session = z.infer<typeof Session>;

export function readSession(socket: WebSocket): Session {
  return Session.parse(socket.deserializeAttachment());
}

export function describeProcess({ folder, bridge, server, instance, version, machine }: Hello): Process {
  return {
    id: buildRelayId(folder.id, bridge ?? server ?? instance),
    kind: bridge ? "bridge" : server ? "server" : "relay",
    version,
    machine,
  };
}
