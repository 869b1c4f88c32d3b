import * as z from "zod";
import { FAILURE_CODES } from "../failure.ts";
import { Folder } from "../projects/checkout.ts";
import { ProjectRef, Repository } from "../projects/project.ts";

// A relay and its gateway can be of different supported releases, so each ignores fields and messages that it does not know.

/** Sent by `dejabug mcp` with each call, as percent-encoded JSON. */
export const THROUGH_HEADER = "Dejabug-Through";

/** Names one `dejabug mcp` process. Two can serve one folder, each with its own grants and debugged programs. */
const BridgeId = z.string().regex(/^[\w-]{1,40}$/);

/** The bridge that a call came through, and the checkout that it chose for the call. */
export const Through = z.object({
  bridge: BridgeId,
  repository: Repository.optional(),
  /** The workspace that the checkout is bound to. */
  workspace: z.string().max(64).optional(),
});
export type Through = z.infer<typeof Through>;

export const RELAY_PATH = "/relay";
export const MAX_MESSAGE_BYTES = 1024 * 1024;

/** The runtime answers this pair itself, without waking a hibernating hub. */
export const PING = "ping";
export const PONG = "pong";
export const PING_INTERVAL_MS = 20_000;

/** Close codes after which dialling again cannot help. */
export const CLOSE_REVOKED = 4401;
export const CLOSE_BAD_MESSAGE = 4400;
/** Its owner disconnected it. */
export const CLOSE_DISMISSED = 4403;

export const MACHINE_CHARS = 100;

export const Hello = z.object({
  type: z.literal("hello"),
  version: z.string().max(64),
  folder: Folder,
  repository: Repository,
  bridge: BridgeId.optional(),
  /** Names one `dejabug serve` process. A folder can have several, beside its other relays. */
  server: BridgeId.optional(),
  /** The same each time that one relay dials. */
  instance: BridgeId,
  machine: z.string().max(MACHINE_CHARS),
});
export type Hello = z.infer<typeof Hello>;

const Reply = z.object({
  type: z.literal("reply"),
  id: z.string(),
  result: z.discriminatedUnion("ok", [
    z.object({ ok: z.literal(true), value: z.unknown() }),
    z.object({
      ok: z.literal(false),
      error: z.object({ code: z.enum(FAILURE_CODES).catch("internal"), message: z.string() }),
    }),
  ]),
});

export const FromRelay = z.discriminatedUnion("type", [Hello, Reply]);
export type FromRelay = z.infer<typeof FromRelay>;

export const Welcome = z.object({
  type: z.literal("welcome"),
  project: ProjectRef,
  workspace: z.string(),
  user: z.string(),
  version: z.string(),
});
export type Welcome = z.infer<typeof Welcome>;

export const Ask = z.object({ type: z.literal("ask"), id: z.string(), operation: z.string(), input: z.unknown() });
export type Ask = z.infer<typeof Ask>;

export const FromGateway = z.discriminatedUnion("type", [Welcome, Ask]);

/** How a hub addresses the process that serves a folder. */
export function buildRelayId(folderId: string, bridge: string | undefined): string {
  return bridge ? `${folderId}:${bridge}` : folderId;
}

export function parseFolderId(relayId: string): string {
  return relayId.replace(/:[\w-]+$/, "");
}
