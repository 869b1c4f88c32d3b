ALTER TABLE "journal_sessions" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_fixes" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_commands" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_presets" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE, DELETE ON "journal_sessions", "journal_presets" TO "dejabug_tenant";--> statement-breakpoint
GRANT SELECT, INSERT ON "journal_fixes", "journal_commands" TO "dejabug_tenant";--> statement-breakpoint
-- Deletes what the session that a stored tombstone names taught, and the copies that later answers and reports made.
CREATE FUNCTION "forget_session"("in_project" text, "at_seq" bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  of_error text;
  of_session text;
  taught text[];
BEGIN
  SELECT signature, event ->> 'sessionId' INTO of_error, of_session FROM public.memory_events
  WHERE (workspace_id, project_id, seq) = (in_workspace, in_project, at_seq) AND event ->> 'type' = 'unjournaled';
  IF NOT FOUND THEN RETURN; END IF;

  WITH own AS (
    DELETE FROM public.memory_events
    WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
      AND event ->> 'type' = 'journaled' AND event ->> 'sessionId' = of_session
    RETURNING event #>> '{lesson,held,text}' AS fix
  ) SELECT array_agg(fix) INTO taught FROM own WHERE fix IS NOT NULL;

  -- A report in its author's own words is theirs, even if they are the same words.
  WITH copies AS (
    DELETE FROM public.memory_events
    WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
      AND event ->> 'type' = 'reported' AND NOT event -> 'report' ?| ARRAY['finalFix', 'actualFix']
      AND coalesce(event #>> '{lesson,held,text}', event #>> '{lesson,failed}') = ANY (taught)
    RETURNING seq, event ->> 'logId' AS log_id
  ) DELETE FROM public.outcomes o USING copies c WHERE (o.workspace_id, o.log_id, o.seq) = (in_workspace, c.log_id, c.seq);

  UPDATE public.memory_events SET event = jsonb_set(event, '{offered}', '[]')
  WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
    AND EXISTS (SELECT FROM jsonb_array_elements(event -> 'offered') fix WHERE fix ->> 'text' = ANY (taught));

  -- With nothing else known of the error, nobody could forget what was noted of it.
  DELETE FROM public.memory_events
  WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
    AND event ->> 'type' = 'noted' AND NOT EXISTS (
      SELECT FROM public.memory_events
      WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND event ? 'headline'
    );
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "forget_session" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "forget_session" TO "dejabug_tenant";
