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
      WHERE key IN ('signature', 'formerSignatures', 'formerFixAt', 'headline', 'text')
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

-- As before, but copies of a session's fix may now be under any error that shared an old signature with the session's.
CREATE OR REPLACE FUNCTION "forget_session"("in_project" text, "at_seq" bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  of_error text;
  of_session text;
  taught text[];
  former text[];
  related text[];
BEGIN
  SELECT signature, event ->> 'sessionId' INTO of_error, of_session FROM public.memory_events
  WHERE (workspace_id, project_id, seq) = (in_workspace, in_project, at_seq) AND event ->> 'type' = 'unjournaled';
  IF NOT FOUND THEN RETURN; END IF;

  WITH own AS (
    DELETE FROM public.memory_events
    WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
      AND event ->> 'type' = 'journaled' AND event ->> 'sessionId' = of_session
    RETURNING event #>> '{lesson,held,text}' AS fix, event #>> '{formerSignatures,-1}' AS signature
  ) SELECT array_agg(fix), array_agg(signature) FILTER (WHERE signature IS NOT NULL) INTO taught, former
  FROM own WHERE fix IS NOT NULL;

  related := ARRAY[of_error];
  IF former IS NOT NULL THEN
    related := related || ARRAY(
      SELECT DISTINCT signature FROM public.memory_events
      WHERE (workspace_id, project_id) = (in_workspace, in_project) AND event -> 'formerSignatures' ?| former
    );
  END IF;

  -- A report in its author's own words is theirs, even if they are the same words.
  WITH copies AS (
    DELETE FROM public.memory_events
    WHERE (workspace_id, project_id) = (in_workspace, in_project) AND signature = ANY (related) AND seq < at_seq
      AND event ->> 'type' = 'reported' AND NOT event -> 'report' ?| ARRAY['finalFix', 'actualFix']
      AND coalesce(event #>> '{lesson,held,text}', event #>> '{lesson,failed}') = ANY (taught)
    RETURNING seq, event ->> 'logId' AS log_id
  ) DELETE FROM public.outcomes o USING copies c WHERE (o.workspace_id, o.log_id, o.seq) = (in_workspace, c.log_id, c.seq);

  UPDATE public.memory_events SET event = jsonb_set(event, '{offered}', '[]')
  WHERE (workspace_id, project_id) = (in_workspace, in_project) AND signature = ANY (related) AND seq < at_seq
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

-- As before, but a person's word on an old fix is stored once, and moves to another error that has that fix.
CREATE OR REPLACE FUNCTION "forget_error"("in_project" text, "at_seq" bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  of_error text;
  word record;
  heir record;
BEGIN
  SELECT signature INTO of_error FROM public.memory_events
  WHERE (workspace_id, project_id, seq) = (in_workspace, in_project, at_seq) AND event ->> 'type' = 'forgotten';
  IF NOT FOUND THEN RETURN; END IF;

  FOR word IN
    SELECT seq, event FROM public.memory_events
    WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
      AND event ->> 'type' IN ('retracted', 'judged', 'corrected') AND event ? 'formerFixAt'
    ORDER BY seq
  LOOP
    SELECT e.signature, (
      SELECT event -> 'headline' FROM public.memory_events
      WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, e.signature) AND event ? 'headline'
      ORDER BY seq LIMIT 1
    ) AS headline INTO heir FROM public.memory_events e
    WHERE (workspace_id, project_id) = (in_workspace, in_project) AND seq < word.seq AND signature <> of_error
      AND event -> 'formerSignatures' = word.event -> 'formerSignatures'
      AND (event ? 'fix' OR event #> '{lesson,held}' IS NOT NULL)
      AND word.event -> 'formerFixAt' IN (event -> 'at', event -> 'formerFixAt')
    LIMIT 1;
    UPDATE public.memory_events SET event = event || jsonb_build_object('signature', heir.signature) || CASE
      WHEN event ? 'text' THEN jsonb_build_object('headline', heir.headline, 'text', heir.headline) ELSE '{}' END
    WHERE (workspace_id, project_id, seq) = (in_workspace, in_project, word.seq) AND heir.headline IS NOT NULL;
  END LOOP;

  WITH logs AS (
    DELETE FROM public.debug_logs
    WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq
    RETURNING id
  ) DELETE FROM public.outcomes o USING logs l WHERE (o.workspace_id, o.log_id) = (in_workspace, l.id);
  DELETE FROM public.memory_events
  WHERE (workspace_id, project_id, signature) = (in_workspace, in_project, of_error) AND seq < at_seq;
END
$$;--> statement-breakpoint

-- Every summary has a signature of version 1. With this, a list of errors wakes each project, which makes them anew.
TRUNCATE "summarised_projects";
