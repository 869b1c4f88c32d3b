import { isManager } from "../../../core/accounts/roster.ts";
import { Failure } from "../../../core/failure.ts";
import type { Principal } from "../../../core/principal.ts";
import type { Journal } from "../../../db/journal/sessions.ts";
import type { Caller } from "../journal/teach.ts";

/** Who moves rows in or out. `tenant` and `journal` are bound to their workspace, which no file can change. */
export interface Mover extends Caller {
  journal: Journal;
}

/** A backup holds what no tool shows, and restoring one writes in other people's names. */
export function requireAdministrator({ role }: Principal, what: string, instead: string): void {
  if (isManager(role)) return;
  throw new Failure("forbidden", `${what} needs an owner or admin of the workspace, and you are a ${role}. ${instead}`);
}
