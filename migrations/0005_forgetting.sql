-- A tenant may not delete history. This deletes only what one of its own stored tombstones names.
CREATE FUNCTION "forget_error"("in_project" text, "at_seq" bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  WITH tombstone AS (
    SELECT workspace_id, project_id, seq, event ->> 'signature' AS signature FROM public.memory_events
    WHERE workspace_id = current_setting('dejabug.workspace_id', true) AND project_id = in_project AND seq = at_seq
      AND event ->> 'type' = 'forgotten'
  ), logs AS (
    DELETE FROM public.debug_logs l USING tombstone t
    WHERE (l.workspace_id, l.project_id, l.signature) = (t.workspace_id, t.project_id, t.signature) AND l.seq < t.seq
    RETURNING l.workspace_id, l.id
  ), reports AS (
    DELETE FROM public.outcomes o USING logs l WHERE (o.workspace_id, o.log_id) = (l.workspace_id, l.id)
  )
  DELETE FROM public.memory_events e USING tombstone t
  WHERE (e.workspace_id, e.project_id, e.event ->> 'signature') = (t.workspace_id, t.project_id, t.signature)
    AND e.seq < t.seq
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "forget_error" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "forget_error" TO "dejabug_tenant";
