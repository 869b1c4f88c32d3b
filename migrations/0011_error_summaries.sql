CREATE TABLE "daily_counts" (
	"workspace_id" text NOT NULL,
	"day" integer NOT NULL,
	"project_id" text NOT NULL,
	"errors" integer DEFAULT 0 NOT NULL,
	"fixes" integer DEFAULT 0 NOT NULL,
	"answers" integer DEFAULT 0 NOT NULL,
	"from_memory" integer DEFAULT 0 NOT NULL,
	CONSTRAINT "daily_counts_workspace_id_day_project_id_pk" PRIMARY KEY("workspace_id","day","project_id")
);
--> statement-breakpoint
ALTER TABLE "daily_counts" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "error_summaries" (
	"workspace_id" text NOT NULL,
	"project_id" text NOT NULL,
	"signature" text NOT NULL,
	"seq" bigint NOT NULL,
	"state" text NOT NULL,
	"headline" text NOT NULL,
	"file" text,
	"seen_count" integer NOT NULL,
	"first_seen_at" bigint,
	"last_seen_at" bigint NOT NULL,
	"fix_at" bigint,
	"words" "tsvector" NOT NULL,
	CONSTRAINT "error_summaries_workspace_id_project_id_signature_pk" PRIMARY KEY("workspace_id","project_id","signature")
);
--> statement-breakpoint
ALTER TABLE "error_summaries" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE TABLE "summarised_projects" (
	"workspace_id" text NOT NULL,
	"project_id" text NOT NULL,
	CONSTRAINT "summarised_projects_workspace_id_project_id_pk" PRIMARY KEY("workspace_id","project_id")
);
--> statement-breakpoint
ALTER TABLE "summarised_projects" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
DROP INDEX "debug_logs_by_error";--> statement-breakpoint
ALTER TABLE "daily_counts" ADD CONSTRAINT "daily_counts_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "error_summaries" ADD CONSTRAINT "error_summaries_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "summarised_projects" ADD CONSTRAINT "summarised_projects_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "error_summaries_by_age" ON "error_summaries" USING btree ("workspace_id","last_seen_at","project_id","signature");--> statement-breakpoint
CREATE INDEX "error_summaries_by_count" ON "error_summaries" USING btree ("workspace_id","seen_count","last_seen_at","project_id","signature");--> statement-breakpoint
CREATE INDEX "error_summaries_by_word" ON "error_summaries" USING gin ("words") WITH (fastupdate=off);--> statement-breakpoint
CREATE INDEX "debug_logs_by_error" ON "debug_logs" USING btree ("workspace_id","project_id","signature","created_at");--> statement-breakpoint
CREATE POLICY "tenant" ON "daily_counts" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("daily_counts"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "error_summaries" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("error_summaries"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "tenant" ON "summarised_projects" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("summarised_projects"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
-- Lists read these by the thousand, so they stay in their row. And no word is copied to pg_statistic.
ALTER TABLE "error_summaries" ALTER "words" SET STORAGE MAIN, ALTER "words" SET STATISTICS 0,
  ALTER "headline" SET STATISTICS 0, ALTER "file" SET STATISTICS 0;--> statement-breakpoint
-- A policy with a condition turns a GIN index off. So lists are made as the owner, and filter by the tenant themselves.
CREATE POLICY "search" ON "error_summaries" AS PERMISSIVE FOR SELECT TO CURRENT_USER USING (true);--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "error_summaries", "daily_counts" TO "dejabug_tenant";--> statement-breakpoint
GRANT SELECT, INSERT ON "summarised_projects" TO "dejabug_tenant";--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "error_summaries" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "summarised_projects" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint

-- Moves an error, and its fix, from the days that they were counted on to the days that they have now.
CREATE FUNCTION "count_error"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO public.daily_counts AS kept (workspace_id, day, project_id, errors, fixes)
  SELECT NEW.workspace_id, at / 86400000, NEW.project_id, sum(errors), sum(fixes) FROM (
    VALUES (OLD.first_seen_at, -1, 0), (NEW.first_seen_at, 1, 0), (OLD.fix_at, 0, -1), (NEW.fix_at, 0, 1)
  ) change (at, errors, fixes) WHERE at IS NOT NULL GROUP BY 2
  ON CONFLICT (workspace_id, day, project_id)
  DO UPDATE SET errors = kept.errors + excluded.errors, fixes = kept.fixes + excluded.fixes;
  RETURN NULL;
END
$$;--> statement-breakpoint
CREATE TRIGGER "count_new_error" AFTER INSERT ON "error_summaries" FOR EACH ROW EXECUTE FUNCTION "count_error"();--> statement-breakpoint
CREATE TRIGGER "count_changed_error" AFTER UPDATE ON "error_summaries" FOR EACH ROW
WHEN ((OLD.first_seen_at, OLD.fix_at) IS DISTINCT FROM (NEW.first_seen_at, NEW.fix_at)) EXECUTE FUNCTION "count_error"();--> statement-breakpoint

-- The day of an event that is a `debug_error` answer, and null for any other.
CREATE FUNCTION "day_of_answer"("event" jsonb) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN event ->> 'type' = 'sighted' AND event ->> 'isFromRun' IS DISTINCT FROM 'true'
    THEN least(greatest(floor((event ->> 'at')::numeric / 86400000), 0), 100000000)::integer END
$$;--> statement-breakpoint

-- A workspace is deleted with no tenant named, and its counts go with it.
CREATE FUNCTION "count_answers"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
  INSERT INTO public.daily_counts AS kept (workspace_id, day, project_id, answers, from_memory)
  SELECT workspace_id, day, project_id, sign * count(*), sign * count(*) FILTER (WHERE event ->> 'engine' = 'memory')
  FROM changed, public.day_of_answer(event) day
  WHERE workspace_id = current_setting('dejabug.workspace_id', true) AND day IS NOT NULL GROUP BY 1, 2, 3
  ON CONFLICT (workspace_id, day, project_id)
  DO UPDATE SET answers = kept.answers + excluded.answers, from_memory = kept.from_memory + excluded.from_memory;
  RETURN NULL;
END
$$;--> statement-breakpoint
CREATE TRIGGER "count_new_answers" AFTER INSERT ON "memory_events" REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION "count_answers"();--> statement-breakpoint
CREATE TRIGGER "count_deleted_answers" AFTER DELETE ON "memory_events" REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION "count_answers"();--> statement-breakpoint

-- The answers so far. The owner sees past the policies for this one statement of the migration's transaction.
ALTER TABLE "memory_events" NO FORCE ROW LEVEL SECURITY;--> statement-breakpoint
INSERT INTO "daily_counts" (workspace_id, day, project_id, answers, from_memory)
SELECT workspace_id, day, project_id, count(*), count(*) FILTER (WHERE event ->> 'engine' = 'memory')
FROM "memory_events", day_of_answer(event) day WHERE day IS NOT NULL GROUP BY 1, 2, 3;--> statement-breakpoint
ALTER TABLE "memory_events" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "error_summaries" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "summarised_projects" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "daily_counts" FORCE ROW LEVEL SECURITY;--> statement-breakpoint

-- The `wanted` matches that follow a place in the list. Common ones are met soonest by walking down the list, and rare
-- ones through the index of words. Each query has one right plan whatever the statistics say: `OFFSET 0` keeps the second
-- off the B-trees.
CREATE FUNCTION "list_errors"(
  "query" tsquery, "by_count" boolean, "after_count" integer, "after_time" bigint, "after_project" text,
  "after_signature" text, "wanted" integer
) RETURNS SETOF public.error_summaries
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_sort = off SET jit = off SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  keys text := CASE WHEN by_count THEN 'seen_count, ' ELSE '' END || 'last_seen_at, project_id, signature';
  is_after text := format('(%s) < (%s$4, $5, $6)', keys, CASE WHEN by_count THEN '$3, ' END);
  in_order text := replace(keys, ',', ' DESC,') || ' DESC';
  page public.error_summaries[];
BEGIN
  -- A walk that gives up before the end of the list leaves a null.
  EXECUTE format(
    'SELECT ARRAY(SELECT CASE WHEN place < $7 * 100 THEN error END FROM (
       SELECT error, words, row_number() OVER (ORDER BY %2$s ROWS UNBOUNDED PRECEDING) AS place
       FROM public.error_summaries error WHERE workspace_id = $1 AND %1$s ORDER BY %2$s LIMIT $7 * 100
     ) near WHERE words @@ $2 OR place = $7 * 100 LIMIT $7)', is_after, in_order
  ) INTO page USING in_workspace, query, after_count, after_time, after_project, after_signature, wanted;
  IF array_position(page, NULL) IS NULL THEN
    RETURN QUERY SELECT * FROM unnest(page);
  ELSE
    RETURN QUERY EXECUTE format(
      'SELECT * FROM (SELECT * FROM public.error_summaries WHERE words @@ $2 OFFSET 0) matches
       WHERE workspace_id = $1 AND %s ORDER BY %s LIMIT $7', is_after, in_order
    ) USING in_workspace, query, after_count, after_time, after_project, after_signature, wanted;
  END IF;
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "list_errors" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "list_errors" TO "dejabug_tenant";--> statement-breakpoint

-- As before, with the new tables. The counts come after the events, whose deletion writes to them.
CREATE OR REPLACE FUNCTION "purge_project"("of_project" text, "batch" integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  table_name text;
  is_left boolean;
BEGIN
  PERFORM FROM public.tombstones WHERE (workspace_id, id) = (in_workspace, of_project);
  IF NOT FOUND THEN RAISE insufficient_privilege; END IF;

  FOREACH table_name IN ARRAY ARRAY[
    'error_summaries', 'summarised_projects', 'journal_sessions', 'memory_events', 'debug_logs', 'outcomes', 'daily_counts'
  ] LOOP
    EXECUTE format(
      'WITH chosen AS (SELECT ctid FROM public.%1$I WHERE workspace_id = $1 AND project_id = $2 LIMIT $3),
         deleted AS (DELETE FROM public.%1$I WHERE ctid = ANY (ARRAY(TABLE chosen)))
       SELECT EXISTS (TABLE chosen)', table_name
    ) INTO is_left USING in_workspace, of_project, batch;
    IF is_left THEN RETURN false; END IF;
  END LOOP;
  -- Last, since this row is how a gate that lost its storage learns that the deletion is unfinished.
  UPDATE public.projects SET linked_to = NULL WHERE (workspace_id, linked_to) = (in_workspace, of_project);
  DELETE FROM public.projects WHERE (workspace_id, id) = (in_workspace, of_project);
  RETURN true;
END
$$;
