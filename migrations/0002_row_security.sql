-- FORCE holds the tables' owner to the policies too.
ALTER TABLE "users" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "workspaces" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "memberships" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "api_keys" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "projects" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "memory_events" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "debug_logs" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "outcomes" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "users", "workspaces", "memberships", "api_keys" TO "dejabug_accounts";--> statement-breakpoint
GRANT SELECT ON "users", "workspaces", "memberships", "api_keys" TO "dejabug_tenant";--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "projects" TO "dejabug_tenant";--> statement-breakpoint
GRANT SELECT, INSERT ON "memory_events", "debug_logs", "outcomes" TO "dejabug_tenant";
