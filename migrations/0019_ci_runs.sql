CREATE INDEX "memory_events_of_ci" ON "memory_events" USING btree ("workspace_id","project_id","signature","seq") WHERE event ->> 'type' in ('ran', 'tested');--> statement-breakpoint

-- An event of CI holds all that is kept of its job or its error, so only the latest of each stays. A tenant may not
-- delete history, and this deletes only what a newer event of its own replaces.
CREATE FUNCTION "replace_ci_event"() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WITH replaced AS (
    SELECT seq FROM public.memory_events
    WHERE (workspace_id, project_id, signature) = (NEW.workspace_id, NEW.project_id, NEW.signature)
      AND event ->> 'type' IN ('ran', 'tested') AND event ->> 'type' = NEW.event ->> 'type'
    ORDER BY seq DESC OFFSET 1
  )
  DELETE FROM public.memory_events
  WHERE (workspace_id, project_id) = (NEW.workspace_id, NEW.project_id) AND seq = ANY (ARRAY(TABLE replaced));
  RETURN NULL;
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "replace_ci_event" FROM PUBLIC;--> statement-breakpoint
CREATE TRIGGER "replace_ci_event" AFTER INSERT ON "memory_events" FOR EACH ROW
WHEN (NEW.event ->> 'type' IN ('ran', 'tested')) EXECUTE FUNCTION "replace_ci_event"();
