CREATE TABLE "storage_use" (
	"workspace_id" text NOT NULL,
	"id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"bytes" bigint NOT NULL,
	CONSTRAINT "storage_use_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
ALTER TABLE "storage_use" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "created_by" text;--> statement-breakpoint
ALTER TABLE "storage_use" ADD CONSTRAINT "storage_use_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "workspaces_by_creator" ON "workspaces" USING btree ("created_by");--> statement-breakpoint
CREATE POLICY "tenant" ON "storage_use" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("storage_use"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "storage_use" TO "dejabug_tenant";--> statement-breakpoint

-- A row counts as its text, and 500 bytes for its indexes and for what is derived from it.
-- A workspace is deleted with no tenant named, and its count goes with it.
CREATE FUNCTION "count_storage"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  change bigint := 0;
BEGIN
  IF TG_OP <> 'DELETE' THEN
    SELECT change + coalesce(sum(octet_length(r::text) + 500), 0) INTO change FROM added r WHERE workspace_id = in_workspace;
  END IF;
  IF TG_OP <> 'INSERT' THEN
    SELECT change - coalesce(sum(octet_length(r::text) + 500), 0) INTO change FROM removed r WHERE workspace_id = in_workspace;
  END IF;
  IF change = 0 THEN RETURN NULL; END IF;

  UPDATE public.storage_use SET bytes = bytes + change WHERE (workspace_id, id) = (in_workspace, (
    SELECT id FROM public.storage_use WHERE workspace_id = in_workspace LIMIT 1 FOR UPDATE SKIP LOCKED
  ));
  IF NOT FOUND THEN
    INSERT INTO public.storage_use (workspace_id, bytes) SELECT id, change FROM public.workspaces WHERE id = in_workspace;
  END IF;
  RETURN NULL;
END
$$;--> statement-breakpoint

-- Counts what is stored already. The owner sees past the policies for that one statement of this transaction.
DO $$
DECLARE
  counted text;
BEGIN
  FOREACH counted IN ARRAY ARRAY[
    'projects', 'memory_events', 'journal_sessions', 'journal_fixes', 'journal_commands', 'journal_presets'
  ] LOOP
    EXECUTE format('
      CREATE TRIGGER count_added_storage AFTER INSERT ON %1$I REFERENCING NEW TABLE AS added
      FOR EACH STATEMENT EXECUTE FUNCTION count_storage();
      CREATE TRIGGER count_changed_storage AFTER UPDATE ON %1$I REFERENCING NEW TABLE AS added OLD TABLE AS removed
      FOR EACH STATEMENT EXECUTE FUNCTION count_storage();
      CREATE TRIGGER count_removed_storage AFTER DELETE ON %1$I REFERENCING OLD TABLE AS removed
      FOR EACH STATEMENT EXECUTE FUNCTION count_storage();
      ALTER TABLE %1$I NO FORCE ROW LEVEL SECURITY;
      INSERT INTO storage_use (workspace_id, bytes)
      SELECT workspace_id, sum(octet_length(r::text) + 500) FROM %1$I r GROUP BY workspace_id;
      ALTER TABLE %1$I FORCE ROW LEVEL SECURITY', counted);
  END LOOP;
END $$;--> statement-breakpoint
ALTER TABLE "storage_use" FORCE ROW LEVEL SECURITY;--> statement-breakpoint

UPDATE "workspaces" SET created_by = users.id FROM "audit_events" JOIN "users" ON email = actor
WHERE workspace_id = workspaces.id AND action = 'team_created';--> statement-breakpoint

-- Runs as the owner, to add up the teams that share the tenant's limit. It gives a sum, and nothing else of theirs.
-- A team shares only while its creator is a member, or somebody whom it had removed could use up its room.
CREATE POLICY "measure" ON "storage_use" AS PERMISSIVE FOR SELECT TO CURRENT_USER USING (true);--> statement-breakpoint
CREATE POLICY "measure" ON "workspace_limits" AS PERMISSIVE FOR SELECT TO CURRENT_USER USING (true);--> statement-breakpoint
CREATE FUNCTION "measure_storage"(OUT "own" float8, OUT "other_teams" float8)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  WITH tenant AS (
    SELECT current_setting('dejabug.workspace_id', true) AS id
  ), others AS (
    SELECT id AS workspace_id FROM public.workspaces
    WHERE id <> (TABLE tenant) AND created_by = (
        SELECT user_id FROM public.workspaces JOIN tenant USING (id)
        JOIN public.memberships ON (workspace_id, user_id) = (id, created_by)
      )
      AND NOT EXISTS (SELECT FROM public.workspace_limits WHERE workspace_id = id AND limits ? 'storage')
  ) SELECT
    (SELECT greatest(sum(bytes), 0) FROM public.storage_use WHERE workspace_id = (TABLE tenant)),
    (SELECT greatest(sum(bytes), 0) FROM public.storage_use JOIN others USING (workspace_id))
$$;--> statement-breakpoint

-- A new table, since a row could fit into a page that a full disk already has.
CREATE FUNCTION "check_disk"() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  EXECUTE format(
    'CREATE TABLE public.%1$I AS SELECT generate_series(1, 2000); DROP TABLE public.%1$I', 'check_disk_' || pg_backend_pid()
  );
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "measure_storage", "check_disk" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "measure_storage" TO "dejabug_tenant";--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "check_disk" TO "dejabug_accounts";
