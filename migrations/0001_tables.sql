CREATE TABLE "api_keys" (
	"id" text PRIMARY KEY NOT NULL,
	"workspace_id" text NOT NULL,
	"user_id" text NOT NULL,
	"hash" text NOT NULL,
	"scopes" text[] NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"revoked_at" timestamp with time zone,
	CONSTRAINT "api_keys_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
ALTER TABLE "api_keys" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "debug_logs" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"project_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"user_id" text NOT NULL,
	"signature" text NOT NULL,
	"headline" text NOT NULL,
	"language" text,
	"engine" text NOT NULL,
	"files_read" text[] NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "debug_logs_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "debug_logs" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "memberships" (
	"workspace_id" text NOT NULL,
	"user_id" text NOT NULL,
	"role" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "memberships_workspace_id_user_id_pk" PRIMARY KEY("workspace_id","user_id")
);
--> statement-breakpoint
ALTER TABLE "memberships" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "memory_events" (
	"workspace_id" text NOT NULL,
	"project_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"event" jsonb NOT NULL,
	CONSTRAINT "memory_events_workspace_id_project_id_seq_pk" PRIMARY KEY("workspace_id","project_id","seq")
);
--> statement-breakpoint
ALTER TABLE "memory_events" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "outcomes" (
	"workspace_id" text NOT NULL,
	"log_id" text NOT NULL,
	"project_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"user_id" text NOT NULL,
	"result" text NOT NULL,
	"tool_feedback" text,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "outcomes_workspace_id_log_id_seq_pk" PRIMARY KEY("workspace_id","log_id","seq")
);
--> statement-breakpoint
ALTER TABLE "outcomes" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "projects" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"name" text NOT NULL,
	"aliases" text[] NOT NULL,
	"seq" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "projects_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "projects" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "users" (
	"id" text PRIMARY KEY NOT NULL,
	"email" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "users_email_unique" UNIQUE("email")
);
--> statement-breakpoint
ALTER TABLE "users" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "workspaces" (
	"id" text PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"slug" text,
	"owner_id" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "workspaces_slug_unique" UNIQUE("slug"),
	CONSTRAINT "workspaces_owner_id_unique" UNIQUE("owner_id"),
	CONSTRAINT "team_has_slug_private_has_owner" CHECK (("workspaces"."kind" = 'team') = ("workspaces"."slug" is not null) and ("workspaces"."kind" = 'private') = ("workspaces"."owner_id" is not null))
);
--> statement-breakpoint
ALTER TABLE "workspaces" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "api_keys" ADD CONSTRAINT "api_keys_membership_fk" FOREIGN KEY ("workspace_id","user_id") REFERENCES "public"."memberships"("workspace_id","user_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "debug_logs" ADD CONSTRAINT "debug_logs_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memory_events" ADD CONSTRAINT "memory_events_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "outcomes" ADD CONSTRAINT "outcomes_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "projects" ADD CONSTRAINT "projects_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "workspaces" ADD CONSTRAINT "workspaces_owner_id_users_id_fk" FOREIGN KEY ("owner_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "debug_logs_by_error" ON "debug_logs" USING btree ("workspace_id","project_id","signature");--> statement-breakpoint
CREATE INDEX "memberships_by_user" ON "memberships" USING btree ("user_id");--> statement-breakpoint
CREATE POLICY "tenant" ON "api_keys" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("api_keys"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "accounts" ON "api_keys" AS PERMISSIVE FOR ALL TO "dejabug_accounts" USING (true);--> statement-breakpoint
CREATE POLICY "tenant" ON "debug_logs" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("debug_logs"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "memberships" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("memberships"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "accounts" ON "memberships" AS PERMISSIVE FOR ALL TO "dejabug_accounts" USING (true);--> statement-breakpoint
CREATE POLICY "tenant" ON "memory_events" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("memory_events"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "outcomes" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("outcomes"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "projects" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("projects"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "users" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING (exists (select from memberships where user_id = "users"."id"));--> statement-breakpoint
CREATE POLICY "accounts" ON "users" AS PERMISSIVE FOR ALL TO "dejabug_accounts" USING (true);--> statement-breakpoint
CREATE POLICY "tenant" ON "workspaces" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("workspaces"."id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "accounts" ON "workspaces" AS PERMISSIVE FOR ALL TO "dejabug_accounts" USING (true);