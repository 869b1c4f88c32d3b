import * as z from "zod";
import { Repository } from "../projects/project.ts";

/** Sent by `dejabug mcp` with each call, as percent-encoded JSON. */
export const THROUGH_HEADER = "Dejabug-Through";

/** Names one `dejabug mcp` process. Two can serve one folder, each with its own grants and debugged programs. */
export const BridgeId = z.string().regex(/^[\w-]{1,40}$/);

/** The bridge that a call came through, and the checkout that it chose for the call. */
export const Through = z.object({
  bridge: BridgeId,
  repository: Repository.optional(),
  /** The workspace that the checkout is bound to. */
  workspace: z.string().max(64).optional(),
});
export type Through = z.infer<typeof Through>;

/** How a hub addresses the process that serves a folder. */
export function buildRelayId(folderId: string, bridge: string | undefined): string {
  return bridge ? `${folderId}:${bridge}` : folderId;
}

export function parseFolderId(relayId: string): string {
  return relayId.replace(/:[\w-]+$/, "");
}
