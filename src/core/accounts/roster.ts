import { Failure } from "../failure.ts";
import type { Person, Role } from "../principal.ts";

// Who may do what to whom in a team. Each check throws a sentence for the person who tried.

export interface TeamMember extends Person {
  role: Role;
}

export function isManager(role: Role): boolean {
  return role === "owner" || role === "admin";
}

/** An owner manages every role. An admin manages every role but owner. */
export function manages(actor: Role, role: Role): boolean {
  return role === "owner" ? actor === "owner" : isManager(actor);
}

export function checkManages(actor: TeamMember, role: Role): void {
  if (manages(actor.role, role)) return;
  const who = role === "owner" ? "an owner" : "an owner or admin";
  throw new Failure("forbidden", `Only ${who} of the team can do that, and your role is ${actor.role}.`);
}

export function checkRoleChange(members: TeamMember[], actor: TeamMember, target: TeamMember, role: Role): void {
  checkManages(actor, target.role);
  checkManages(actor, role);
  if (role !== "owner") checkAnOwnerStays(members, target);
}

export function checkRemoval(members: TeamMember[], actor: TeamMember, target: TeamMember): void {
  if (actor.id !== target.id) checkManages(actor, target.role);
  checkAnOwnerStays(members, target);
}

function checkAnOwnerStays(members: TeamMember[], going: TeamMember): void {
  if (members.some(({ id, role }) => role === "owner" && id !== going.id)) return;
  throw new Failure("refused", `${going.email} is the team's last owner. Make someone else an owner first.`);
}
