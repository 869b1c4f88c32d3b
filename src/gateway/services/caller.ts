import { Tenant } from "../../../durable-objects/tenant.ts";
import { Failure } from "../../core/failure.ts";
import {
  type Person,
  PRIVATE,
  type Principal,
  type Role,
  roleAllows,
  type Scope,
  type Workspace,
} from "../../core/principal.ts";
import type { Through } from "../../core/protocol/messages.ts";
import { shorten } from "../../core/text/printable.ts";
import type { Journal } from "../../db/journal/sessions.ts";
import type { Env } from "../http/env.ts";

/** Who asks for an operation: one user in one workspace. A service takes the workspace from here and nowhere else. */
export interface Caller {
  env: Env;
  user: Person;
  workspace: Workspace;
  role: Role;
  scopes: Scope[];
  /** A key's id, or an OAuth grant's. A signed-in browser has none. */
  credentialId?: string;
  /** The stdio bridge that the call came through. */
  through?: Through | undefined;
  receivedAt: number;
}

export function createCaller(env: Env, { user, workspace, role, scopes, credentialId }: Principal): Caller {
  return { env, user, workspace, role, scopes, credentialId, receivedAt: Date.now() };
}

/** The Durable Objects of the caller's workspace. For services only. */
export function tenantFor({ env, workspace }: Caller): Tenant {
  return new Tenant(env, workspace.id);
}

/** The Postgres rows of the caller's workspace. For services only. */
export function journalFor({ env, workspace }: Caller): Journal {
  return { settings: env, workspaceId: workspace.id };
}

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
