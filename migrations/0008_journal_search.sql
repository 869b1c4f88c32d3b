CREATE TABLE "journal_words" (
	"workspace_id" text NOT NULL,
	"session_id" text NOT NULL,
	"created_at" bigint NOT NULL,
	"error_words" smallint NOT NULL,
	"words" tsvector NOT NULL,
	CONSTRAINT "journal_words_workspace_id_session_id_pk" PRIMARY KEY("workspace_id","session_id"),
	CONSTRAINT "journal_words_session" FOREIGN KEY ("workspace_id","session_id") REFERENCES "public"."journal_sessions"("workspace_id","id") ON DELETE cascade
) WITH (toast_tuple_target = 8160);--> statement-breakpoint
-- Searches read these by the hundred, so they stay uncompressed in their row. And no word is copied to pg_statistic.
ALTER TABLE "journal_words" ALTER "words" SET STORAGE MAIN, ALTER "words" SET STATISTICS 0;--> statement-breakpoint
CREATE INDEX "journal_words_by_age" ON "journal_words" USING btree ("workspace_id","created_at","session_id");--> statement-breakpoint
CREATE INDEX "journal_words_by_word" ON "journal_words" USING gin ("words") WITH (fastupdate=off);--> statement-breakpoint
ALTER TABLE "journal_words" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_words" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE POLICY "tenant" ON "journal_words" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("journal_words"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
-- A policy with a condition turns a GIN index off. So searches run as the owner, and filter by the tenant themselves.
CREATE POLICY "search" ON "journal_words" AS PERMISSIVE FOR SELECT TO CURRENT_USER USING (true);--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "journal_words" TO "dejabug_tenant";--> statement-breakpoint

-- Only the next six functions read the table, and only the owner may call them. Each has one right plan whatever the
-- statistics say, which are missing or wrong after an import: `|| ''` keeps the planner off the workspace's B-trees.

-- The workspace's newest sessions, which show how common a word is without counting it everywhere.
CREATE FUNCTION "journal_sample"() RETURNS tsvector[] LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
BEGIN
  RETURN ARRAY(
    SELECT words FROM public.journal_words WHERE workspace_id = current_setting('dejabug.workspace_id', true)
    ORDER BY created_at DESC, session_id DESC LIMIT 128
  );
END
$$;--> statement-breakpoint

-- The newest matches, looking no further back than 128 sessions for each that is wanted.
CREATE FUNCTION "journal_walk"("query" tsquery, "wanted" int) RETURNS text[]
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
BEGIN
  RETURN ARRAY(
    SELECT session_id FROM (
      SELECT session_id, words FROM public.journal_words WHERE workspace_id = current_setting('dejabug.workspace_id', true)
      ORDER BY created_at DESC, session_id DESC LIMIT wanted * 128::bigint
    ) recent WHERE words @@ query LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- Up to `wanted` matches, in no order.
CREATE FUNCTION "journal_some"("query" tsquery, "wanted" int) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT session_id FROM public.journal_words
    WHERE words @@ query AND workspace_id || '' = current_setting('dejabug.workspace_id', true) LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- The newest `wanted` matches. Common ones are met soonest by walking back in time, and rare ones through the index.
CREATE FUNCTION "journal_newest"("query" tsquery, "wanted" int, "sample" tsvector[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  ids text[];
BEGIN
  IF EXISTS (SELECT FROM (SELECT unnest(sample) AS words) s WHERE words @@ query OFFSET 1) THEN
    ids := public.journal_walk(query, wanted);
    IF cardinality(ids) = wanted THEN RETURN ids; END IF;
  END IF;
  RETURN ARRAY(
    SELECT session_id FROM public.journal_words WHERE words @@ query AND workspace_id || '' = in_workspace
    ORDER BY created_at DESC, session_id DESC LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- The `wanted` matches with the shortest errors, which have least besides what was asked for. Age decides only where
-- over a tenth of the journal matches, and reading them all would cost as much as it has grown.
CREATE FUNCTION "journal_briefest"("query" tsquery, "wanted" int, "sample" tsvector[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF EXISTS (SELECT FROM (SELECT unnest(sample) AS words) s WHERE words @@ query OFFSET 12) THEN
    RETURN public.journal_newest(query, greatest(wanted, 100), sample);
  END IF;
  RETURN ARRAY(
    SELECT session_id FROM public.journal_words
    WHERE words @@ query AND workspace_id || '' = current_setting('dejabug.workspace_id', true)
    ORDER BY error_words, created_at DESC, session_id DESC LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- From 0 to 1: the share of the terms' weight that a session has. Between errors, its other words count against it.
CREATE FUNCTION "journal_scores"("ids" text[], "terms" tsquery[], "weights" float8[], "between_errors" boolean)
RETURNS TABLE ("id" text, "score" float8, "created" bigint, "vector" tsvector) LANGUAGE plpgsql STABLE AS $$
DECLARE
  whole float8 := (SELECT sum(weight) FROM unnest(weights) weight);
  mean float8 := whole / cardinality(weights);
BEGIN
  RETURN QUERY
  SELECT session_id, CASE
    WHEN between_errors THEN 2 * shared / (whole + shared + greatest(error_words - met, 0) * mean) ELSE shared / whole
  END, created_at, words
  FROM (SELECT DISTINCT unnest(ids)) candidate (candidate_id),
    -- strip() reads a long value once, where each term would read it again.
    LATERAL (
      SELECT session_id, created_at, error_words, strip(words) AS words FROM public.journal_words
      WHERE (workspace_id, session_id) = (current_setting('dejabug.workspace_id', true), candidate_id) OFFSET 0
    ) found_row,
    LATERAL (
      SELECT coalesce(sum(weight), 0) AS shared, count(*) AS met FROM unnest(terms, weights) t (term, weight)
      WHERE words @@ term
    ) overlap;
END
$$;--> statement-breakpoint

-- Matches of the first query, newest first, then the rest of the second's, and so on. A hit's score is its query's place.
CREATE FUNCTION "journal_search"("queries" tsquery[], "wanted" int) RETURNS TABLE ("id" text, "score" float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  sample tsvector[] := public.journal_sample();
  given text[] := '{}';
  fresh text[];
BEGIN
  FOR place IN 1..cardinality(queries) LOOP
    fresh := ARRAY(
      SELECT hit FROM unnest(public.journal_newest(queries[place], wanted, sample)) WITH ORDINALITY hits (hit, n)
      WHERE hit NOT IN (SELECT unnest(given)) ORDER BY n LIMIT wanted - cardinality(given)
    );
    RETURN QUERY SELECT unnest(fresh), place::float8;
    given := given || fresh;
    EXIT WHEN cardinality(given) = wanted;
  END LOOP;
END
$$;--> statement-breakpoint

-- The places of the queries that match some session. Few of a typo's respellings do, so they are tried in groups.
CREATE FUNCTION "journal_known"("queries" tsquery[]) RETURNS SETOF int
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  FOR head IN 1..cardinality(queries) BY 16 LOOP
    CONTINUE WHEN cardinality(queries) > 16
      AND public.journal_some(array_to_string(queries[head:head + 15], '|')::tsquery, 1) = '{}';
    FOR place IN head..least(head + 15, cardinality(queries)) LOOP
      IF public.journal_some(queries[place], 1) <> '{}' THEN RETURN NEXT place; END IF;
    END LOOP;
  END LOOP;
END
$$;--> statement-breakpoint

-- The sessions within `scope` that have most of the terms, rare ones counting more, and `preferred` first among equals.
-- `same` is given between errors, and matches those with exactly these words.
CREATE FUNCTION "journal_closest"(
  "terms" tsquery[], "worths" float8[], "scope" tsquery, "same" tsquery, "preferred" tsquery, "wanted" int
) RETURNS TABLE ("id" text, "score" float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  few CONSTANT int := 20;
  sample tsvector[] := public.journal_sample();
  weights float8[] := worths;
  crowded tsquery[] := '{}';
  lesser tsquery[] := '{}';
  candidates text[] := '{}';
  ids text[];
  term record;
  query tsquery;
  previous tsquery;
  width int;
BEGIN
  -- Every session that has a rare term is a candidate, however old.
  FOR term IN
    SELECT t.query, place::int, (SELECT count(*) FROM (SELECT unnest(sample) AS words) s WHERE words @@ t.query) AS seen
    FROM unnest(terms) WITH ORDINALITY t (query, place) ORDER BY 3, 2
  LOOP
    weights[term.place] := worths[term.place] * (1 + ln((cardinality(sample) + 1) / (term.seen + 0.5)));
    ids := CASE WHEN term.seen <= 3 OR cardinality(sample) < 128
      THEN public.journal_some(coalesce(term.query && scope, term.query), few + 1) END;
    IF cardinality(ids) <= few THEN candidates := candidates || ids;
    ELSIF worths[term.place] < 1 THEN lesser := lesser || term.query;
    ELSE crowded := crowded || term.query;
    END IF;
  END LOOP;
  IF crowded = '{}' THEN crowded := lesser; lesser := '{}'; END IF;

  IF same IS NOT NULL THEN
    query := coalesce(same && scope, same);
    ids := public.journal_newest(query, wanted, sample);
    IF cardinality(ids) = wanted THEN ids := ids || public.journal_newest(query && preferred, wanted, sample); END IF;
    candidates := candidates || ids;
  END IF;

  -- Of the others, ask for all, all but the lesser, all but one of the rarest 8, 4 and 2, then any, until enough come.
  FOREACH width IN ARRAY ARRAY[-1, 0, 8, 4, 2, 1] LOOP
    EXIT WHEN crowded = '{}';
    query := CASE width
      WHEN -1 THEN array_to_string(ARRAY(SELECT format('(%s)', unnest(crowded || lesser))), '&')
      WHEN 0 THEN array_to_string(ARRAY(SELECT format('(%s)', unnest(crowded))), '&')
      WHEN 1 THEN array_to_string(crowded, '|')
      ELSE (
        SELECT string_agg((
          SELECT string_agg(format('(%s)', kept), '&') FROM unnest(crowded[:width]) WITH ORDINALITY k (kept, n)
          WHERE n <> omitted
        ), '|') FROM generate_subscripts(crowded[:width], 1) omitted
      )
    END::tsquery;
    CONTINUE WHEN query IS NULL OR query = previous;
    previous := query;
    query := coalesce(query && scope, query);
    ids := CASE WHEN same IS NULL THEN public.journal_newest(query, greatest(wanted, few), sample)
      ELSE public.journal_briefest(query, greatest(wanted, few), sample) END;
    candidates := candidates || ids;
    EXIT WHEN cardinality(ids) >= wanted;
  END LOOP;

  RETURN QUERY
  SELECT s.id, round(s.score::numeric, 4)::float8 FROM public.journal_scores(candidates, terms, weights, same IS NOT NULL) s
  ORDER BY 2 DESC, s.vector @@ same DESC, s.vector @@ preferred DESC, s.created DESC, s.id DESC LIMIT wanted;
END
$$;--> statement-breakpoint

-- Sessions in the order given, with the fixes that matter most. It runs as the caller.
-- A plan kept from when the table was empty could look a session up by another index, so this one is made each time.
CREATE FUNCTION "journal_hits"("ids" text[], "max_fixes" int, "max_chars" int) RETURNS json
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
BEGIN
  RETURN to_json(ARRAY(
    SELECT (
      SELECT to_json(hit) FROM (
        SELECT id, title, left(description, max_chars) AS description, left(error_message, max_chars) AS error_message,
          error_type, left(stack_trace, max_chars) AS stack_trace, environment, language, framework, tags, status,
          created_at, updated_at, closed_at, author, project_id, signature, chain, ARRAY(
            SELECT to_json(fix) FROM (
              SELECT id, session_id, left(description, max_chars) AS description,
                left(code_snippet, max_chars) AS code_snippet, worked, left(notes, max_chars) AS notes, created_at, author
              FROM public.journal_fixes WHERE (workspace_id, session_id) = (in_workspace, of_session)
              ORDER BY worked DESC, created_at DESC, id DESC LIMIT max_fixes
            ) fix ORDER BY created_at, id
          ) AS fixes
        FROM public.journal_sessions WHERE (workspace_id, id) = (in_workspace, of_session)
      ) hit
    ) FROM unnest(ids) of_session
  ));
END
$$;--> statement-breakpoint

REVOKE ALL ON FUNCTION "journal_sample", "journal_walk", "journal_some", "journal_newest", "journal_briefest", "journal_scores", "journal_search", "journal_known", "journal_closest", "journal_hits" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "journal_search", "journal_known", "journal_closest", "journal_hits" TO "dejabug_tenant";
