import { Failure } from "../../../core/failure.ts";
import { PRIVATE, roleAllows, type Scope } from "../../../core/principal.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { Caller } from "../caller.ts";

/** `what` begins the refusal: "Listing projects needs the memory:read scope…". */
export function requireScope({ scopes, role }: Pick<Caller, "scopes" | "role">, scope: Scope, what: string): void {
  if (scopes.includes(scope)) return;
  const remedy = roleAllows(role, scope)
    ? "which this key or sign-in lacks. Connect again and allow it, or use a key that has it."
    : "and a viewer can only read. Ask an admin of the team for the member role.";
  throw new Failure("forbidden", `${what} needs the ${scope} scope, ${remedy}`);
}

/** A checkout that is bound to one workspace is never served to another, whichever key was stored. */
export function requireBinding({ workspace }: Pick<Caller, "workspace">, bound: string = workspace.name): void {
  if (bound === workspace.name) return;
  const state = bound === PRIVATE ? PRIVATE : `bound to ${shorten(bound, 64)}`;
  throw new Failure(
    "forbidden",
    `The stored key is for the ${workspace.name} workspace, and this checkout is ${state}. Run \`dejabug workspace use NAME\` here to choose its workspace.`,
  );
}
