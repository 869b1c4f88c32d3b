ALTER TABLE "invitations" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "audit_events" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "passwords" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "password_links" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "identities" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "sessions" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "grants" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "oauth_clients" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "device_codes" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE, DELETE ON "invitations", "passwords", "password_links", "identities", "sessions", "grants", "oauth_clients", "device_codes" TO "dejabug_accounts";--> statement-breakpoint
GRANT DELETE ON "memberships" TO "dejabug_accounts";--> statement-breakpoint
-- No role can change or delete an audit entry.
GRANT SELECT, INSERT ON "audit_events" TO "dejabug_accounts";--> statement-breakpoint
GRANT SELECT ON "audit_events", "grants" TO "dejabug_tenant";
