import { Tenant } from "../../../durable-objects/tenant.ts";
import type { Person, Principal, Role, Scope, Workspace } from "../../core/principal.ts";
import type { Through } from "../../core/protocol/messages.ts";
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
