import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import type { Statement } from "./backend.ts";

export interface NeonRequest {
  statements: Statement[];
  /** Transaction modes, in SQL. */
  modes: string[];
  isBatch: boolean;
}

const statementSchema = z.object({ query: z.string(), params: z.array(z.string().nullable()).default([]) });
const bodySchema = z.union([z.object({ queries: z.array(statementSchema) }), statementSchema]);

const MODES: Record<string, Map<unknown, string>> = {
  "neon-batch-isolation-level": new Map([
    ["ReadUncommitted", "isolation level read uncommitted"],
    ["ReadCommitted", "isolation level read committed"],
    ["RepeatableRead", "isolation level repeatable read"],
    ["Serializable", "isolation level serializable"],
  ]),
  "neon-batch-read-only": new Map([
    ["true", "read only"],
    ["false", "read write"],
  ]),
  "neon-batch-deferrable": new Map([
    ["true", "deferrable"],
    ["false", "not deferrable"],
  ]),
};

/** Reads a request as Neon's HTTP driver writes it, or throws. */
export function parseNeonRequest(headers: IncomingHttpHeaders, body: unknown): NeonRequest {
  const parsed = bodySchema.safeParse(body).data;
  if (!parsed) throw new Error("The body must be {query, params} or {queries}.");
  if (!("queries" in parsed)) return { statements: [parsed], modes: [], isBatch: false };

  const modes = Object.entries(MODES).flatMap(([header, choices]) => {
    if (headers[header] === undefined) return [];
    const mode = choices.get(headers[header]);
    if (!mode) throw new Error(`${header} must be one of ${[...choices.keys()].join(", ")}.`);
    return [mode];
  });
  return { statements: parsed.queries, modes, isBatch: true };
}
