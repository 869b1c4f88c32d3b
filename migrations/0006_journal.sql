CREATE TABLE "journal_commands" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"session_id" text NOT NULL,
	"author" text NOT NULL,
	"command" text NOT NULL,
	"output" text,
	"exit_code" bigint,
	"ran_at" bigint NOT NULL,
	CONSTRAINT "journal_commands_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "journal_commands" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "journal_fixes" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"session_id" text NOT NULL,
	"author" text NOT NULL,
	"description" text NOT NULL,
	"code_snippet" text,
	"worked" boolean NOT NULL,
	"notes" text,
	"created_at" bigint NOT NULL,
	CONSTRAINT "journal_fixes_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "journal_fixes" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "journal_presets" (
	"workspace_id" text NOT NULL,
	"name" text NOT NULL,
	"query" text NOT NULL,
	"language" text,
	"framework" text,
	"status" text,
	"limit" integer NOT NULL,
	"created_at" bigint NOT NULL,
	"updated_at" bigint NOT NULL,
	CONSTRAINT "journal_presets_workspace_id_name_pk" PRIMARY KEY("workspace_id","name")
);
--> statement-breakpoint
ALTER TABLE "journal_presets" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "journal_sessions" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"project_id" text NOT NULL,
	"signature" text,
	"author" text NOT NULL,
	"title" text NOT NULL,
	"description" text,
	"error_message" text,
	"error_type" text,
	"stack_trace" text,
	"environment" text,
	"language" text,
	"framework" text,
	"tags" jsonb NOT NULL,
	"chain" jsonb,
	"status" text NOT NULL,
	"created_at" bigint NOT NULL,
	"updated_at" bigint NOT NULL,
	"closed_at" bigint,
	CONSTRAINT "journal_sessions_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "journal_sessions" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "memory_events" ADD COLUMN "signature" text GENERATED ALWAYS AS (event ->> 'signature') STORED;--> statement-breakpoint
ALTER TABLE "journal_commands" ADD CONSTRAINT "journal_commands_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journal_commands" ADD CONSTRAINT "journal_commands_session" FOREIGN KEY ("workspace_id","session_id") REFERENCES "public"."journal_sessions"("workspace_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journal_fixes" ADD CONSTRAINT "journal_fixes_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journal_fixes" ADD CONSTRAINT "journal_fixes_session" FOREIGN KEY ("workspace_id","session_id") REFERENCES "public"."journal_sessions"("workspace_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journal_presets" ADD CONSTRAINT "journal_presets_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "journal_sessions" ADD CONSTRAINT "journal_sessions_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "journal_commands_by_session" ON "journal_commands" USING btree ("workspace_id","session_id","ran_at");--> statement-breakpoint
CREATE INDEX "journal_fixes_by_session" ON "journal_fixes" USING btree ("workspace_id","session_id","created_at");--> statement-breakpoint
CREATE INDEX "journal_sessions_by_age" ON "journal_sessions" USING btree ("workspace_id","created_at","id");--> statement-breakpoint
CREATE INDEX "journal_sessions_by_error" ON "journal_sessions" USING btree ("project_id","signature");--> statement-breakpoint
CREATE INDEX "memory_events_by_error" ON "memory_events" USING btree ("workspace_id","project_id","signature","seq");--> statement-breakpoint
CREATE POLICY "tenant" ON "journal_commands" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("journal_commands"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "journal_fixes" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("journal_fixes"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "journal_presets" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("journal_presets"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "journal_sessions" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("journal_sessions"."workspace_id" = current_setting('dejabug.workspace_id', true));