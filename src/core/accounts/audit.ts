export const AUDIT_ACTIONS = [
  "team_created",
  "member_added",
  "member_invited",
  "invitation_cancelled",
  "invitation_accepted",
  "role_changed",
  "member_removed",
  "member_left",
  "key_created",
  "key_revoked",
  "client_connected",
  "client_revoked",
  "password_reset",
  "password_set",
  "provider_linked",
  "project_linked",
  "project_unlinked",
  "project_deleted",
  "account_deleted",
  "backup_exported",
  "backup_restored",
  "limit_changed",
  "fix_retracted",
  "fix_restored",
  "error_forgotten",
] as const;

/** Actors that are not users. None can be mistaken for an address. */
export const OPERATOR = "operator";
export const GATEWAY = "gateway";
export const CLIENT = "client";

/** What a team sees in place of a deleted account's address. It tells two such apart, and names neither. */
export function deletedName(userId: string): string {
  return `deleted user ${userId.slice(-6)}`;
}

/** People are named by address, so that an entry still reads after they have left the team. */
export interface AuditEntry {
  workspaceId: string;
  actor: string;
  action: (typeof AUDIT_ACTIONS)[number];
  subject: string;
  detail?: string | undefined;
}
