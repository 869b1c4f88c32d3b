/** Said by a start or a migration that finds it, and by each transaction of a gateway that is running already. */
export function bypassesRowSecurity(role: string): string {
  return `The Postgres role ${role} bypasses row-level security, so the gateway runs nothing as it. As a superuser, run: ALTER ROLE ${role} NOSUPERUSER NOBYPASSRLS`;
}
