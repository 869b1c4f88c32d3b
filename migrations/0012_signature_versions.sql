-- A tenant may not change history. This only moves its own events to a later signature version, with their logs and
-- sessions. Each of `changes` is `{"seq": …, "fields": {…}}`. A repeat changes nothing.
CREATE FUNCTION "resign_events"("in_project" text, "changes" jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  change record;
  changed jsonb;
BEGIN
  FOR change IN SELECT * FROM jsonb_to_recordset(changes) given (seq bigint, fields jsonb) LOOP
    UPDATE public.memory_events e SET event = e.event || (
      SELECT jsonb_object_agg(key, value) FROM jsonb_each(change.fields)
      WHERE key IN ('signature', 'formerSignatures', 'headline', 'text', 'presences')
    )
    WHERE (e.workspace_id, e.project_id, e.seq) = (in_workspace, in_project, change.seq)
      AND e.event ->> 'type' NOT IN ('forgotten', 'unjournaled')
      AND substring(e.signature FROM '^v(\d{1,3}):')::int < substring(change.fields ->> 'signature' FROM '^v(\d{1,3}):')::int
    RETURNING e.event INTO changed;

    IF changed ->> 'type' = 'sighted' THEN
      UPDATE public.debug_logs SET signature = changed ->> 'signature', headline = changed ->> 'headline'
      WHERE (workspace_id, id) = (in_workspace, changed ->> 'logId') AND project_id = in_project;
    ELSIF changed ->> 'type' = 'journaled' THEN
      UPDATE public.journal_sessions SET signature = changed ->> 'signature'
      WHERE (workspace_id, id) = (in_workspace, changed ->> 'sessionId') AND project_id = in_project;
    END IF;
  END LOOP;
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "resign_events" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "resign_events" TO "dejabug_tenant";--> statement-breakpoint

-- Every summary has a signature of version 1. With this, a list of errors wakes each project, which makes them anew.
TRUNCATE "summarised_projects";
