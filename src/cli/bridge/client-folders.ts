import { fileURLToPath } from "node:url";
import {
  CLIENT_CAPABILITIES_META_KEY,
  inputResponse,
  type Root,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import type { ClientFolders } from "./allowed-folders.ts";

const ANSWER_MS = 3_000;
const HasRoots = z.object({ [CLIENT_CAPABILITIES_META_KEY]: z.object({ roots: z.object({}) }) });

export const ROOTS_KEY = "roots";

/** From revision 2026-07-28 a server cannot call its client. It ends the call with a question, and is called again. */
export class RootsNeeded extends Error {}

/** The client's MCP roots. */
export function createClientFolders(
  server: Server,
  { mcpReq: { envelope, inputResponses } }: ServerContext,
): ClientFolders {
  return async () => {
    if (!envelope) {
      if (!server.getClientCapabilities()?.roots) return [];
      return server.listRoots(undefined, { timeout: ANSWER_MS }).then(
        ({ roots }) => toPaths(roots),
        () => [],
      );
    }
    if (!inputResponses && HasRoots.safeParse(envelope).success) throw new RootsNeeded();
    const answer = inputResponse(inputResponses, ROOTS_KEY);
    return answer.kind === "roots" ? toPaths(answer.roots) : [];
  };
}

function toPaths(roots: Root[]): string[] {
  return roots.flatMap(({ uri }) => {
    try {
      return fileURLToPath(uri);
    } catch {
      // A root on another machine, or in another scheme.
      return [];
    }
  });
}
