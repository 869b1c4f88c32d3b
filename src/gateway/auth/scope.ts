import { Failure } from "../../core/failure.ts";
import { type Principal, roleAllows, type Scope } from "../../core/principal.ts";

export function requireScope({ scopes, role }: Principal, scope: Scope, what: string): void {
  if (scopes.includes(scope)) return;
  const remedy = roleAllows(role, scope)
    ? "which this key or sign-in lacks. Connect again and allow it, or use a key that has it."
    : "and a viewer can only read. Ask an admin of the team for the member role.";
  throw new Failure("forbidden", `${what} needs the ${scope} scope, ${remedy}`);
}
