/** The refusal of a role that could read every tenant's rows. A start, a migration and each transaction check for it. */
export function rowSecurityRefusal(role: string): string {
  return `The Postgres role ${role} bypasses row-level security, so the gateway runs nothing as it. As a superuser, run: ALTER ROLE ${role} NOSUPERUSER NOBYPASSRLS`;
}
