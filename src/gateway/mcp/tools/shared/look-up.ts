import { findStoredFixes } from "../../../../analysis/stored-fix.ts";
import { fitToCheckout } from "../../../../core/memory/fit.ts";
import { EMPTY_MEMORY, type Lookup, lookUp, type Query } from "../../../../core/memory/lookup.ts";
import type { CallContext } from "../tool.ts";
import type { Target } from "./target.ts";

/** Time for a relay that is awake to read a few files, and no more. */
const FIND_FIX_MS = 750;

/** What memory holds, with the fix that fits the caller's checkout first. */
export async function lookUpThrough(
  { project, checkout }: Target,
  query: Query,
  { tenant, principal, receivedAt }: CallContext,
): Promise<Lookup> {
  if (!project.id) return lookUp(query, EMPTY_MEMORY, receivedAt);
  const memory: Lookup = await tenant.memory(project.id, (stub) => stub.lookup(query));
  const relayId = principal.scopes.includes("relay") ? checkout?.relayId : undefined;
  const found = await findStoredFixes(
    memory,
    relayId,
    (...ask) => tenant.relay(principal.user.id, ...ask),
    FIND_FIX_MS,
  );
  return fitToCheckout(memory, found);
}
