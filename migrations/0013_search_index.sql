CREATE TABLE "search_index" (
	"workspace_id" text NOT NULL,
	"kind" text NOT NULL,
	"id" text NOT NULL,
	"session_id" text,
	"project_id" text,
	"signature" text,
	"listed_at" bigint NOT NULL,
	"seen_count" integer DEFAULT 0 NOT NULL,
	"error_words" smallint DEFAULT 0 NOT NULL,
	"words" "tsvector" NOT NULL
) WITH (toast_tuple_target = 8160);
--> statement-breakpoint
ALTER TABLE "search_index" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "search_index" ADD CONSTRAINT "search_index_session" FOREIGN KEY ("workspace_id","session_id") REFERENCES "public"."journal_sessions"("workspace_id","id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "search_index" ADD CONSTRAINT "search_index_error" FOREIGN KEY ("workspace_id","project_id","signature") REFERENCES "public"."error_summaries"("workspace_id","project_id","signature") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "search_index_by_session" ON "search_index" USING btree ("workspace_id","session_id") WHERE session_id is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "search_index_by_error" ON "search_index" USING btree ("workspace_id","project_id","signature") WHERE signature is not null;--> statement-breakpoint
CREATE INDEX "search_index_by_age" ON "search_index" USING btree ("kind","workspace_id","listed_at","id");--> statement-breakpoint
CREATE INDEX "search_index_by_count" ON "search_index" USING btree ("workspace_id","seen_count","listed_at","id") WHERE seen_count > 0;--> statement-breakpoint
CREATE INDEX "search_index_by_word" ON "search_index" USING gin ("words") WITH (fastupdate=off);--> statement-breakpoint
CREATE POLICY "tenant" ON "search_index" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("search_index"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
-- Searches read these by the hundred, so they stay uncompressed in their row. And no word is copied to pg_statistic.
ALTER TABLE "search_index" ALTER "words" SET STORAGE MAIN, ALTER "words" SET STATISTICS 0;--> statement-breakpoint
-- A policy with a condition turns a GIN index off. So searches run as the owner, and filter by the tenant themselves.
CREATE POLICY "search" ON "search_index" AS PERMISSIVE FOR SELECT TO CURRENT_USER USING (true);--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE, DELETE ON "search_index" TO "dejabug_tenant";--> statement-breakpoint

-- The old index of sessions lacks the parts of names. For names in ASCII, this is `splitNames` of src/core/search/words.ts.
CREATE FUNCTION "name_part_lexemes"("in_workspace" text, "field" text, "texts" text) RETURNS tsvector
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  name text;
  parts text[];
  lexemes text[] := '{}';
BEGIN
  FOREACH name IN ARRAY regexp_split_to_array(texts, '[^A-Za-z0-9]+') LOOP
    CONTINUE WHEN length(name) > 64 OR name !~ '.[A-Z]|[A-Za-z][0-9]+$';
    name := regexp_replace(name, '^([A-Za-z]+)([0-9]+)$', '\1 \2');
    parts := string_to_array(regexp_replace(name, '(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])', ' ', 'g'), ' ');
    CONTINUE WHEN cardinality(parts) > 8;
    FOR head IN 1..cardinality(parts) LOOP
      FOR tail IN head..cardinality(parts) - (head = 1)::int LOOP
        name := right(in_workspace, 5) || left(lower(array_to_string(parts[head:tail], '') COLLATE "C"), 24) || field;
        IF name <> ALL (lexemes) THEN lexemes := lexemes || name; END IF;
      END LOOP;
    END LOOP;
    EXIT WHEN cardinality(lexemes) >= 1000;
  END LOOP;
  RETURN array_to_tsvector(lexemes);
END
$$;--> statement-breakpoint

-- With no statistics the planner takes a workspace for one row, and would read all of it again for each session.
SET LOCAL enable_nestloop = off;--> statement-breakpoint
SET LOCAL enable_mergejoin = off;--> statement-breakpoint
SET LOCAL jit = off;--> statement-breakpoint
-- The owner sees past these policies for one statement of the migration's transaction.
ALTER TABLE "journal_sessions" NO FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_fixes" NO FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_commands" NO FORCE ROW LEVEL SECURITY;--> statement-breakpoint
INSERT INTO "search_index" (workspace_id, kind, id, session_id, listed_at, error_words, words)
SELECT w.workspace_id, 'session', session_id, session_id, w.created_at, error_words, words
  || name_part_lexemes(w.workspace_id, '.b', concat_ws(
    ' ', title, tags, error_message, error_type, description, environment, language, framework,
    jsonb_path_query_array(chain, '$.*'), stack_trace
  ))
  || name_part_lexemes(w.workspace_id, '.f', coalesce(tried, '')) || name_part_lexemes(w.workspace_id, '.o', coalesce(output, ''))
FROM "journal_words" w JOIN "journal_sessions" s ON (s.workspace_id, s.id) = (w.workspace_id, session_id)
LEFT JOIN (
  SELECT workspace_id, session_id, string_agg(tried, ' ') AS tried, string_agg(output, ' ') AS output FROM (
    SELECT workspace_id, session_id, concat_ws(' ', description, notes), code_snippet FROM "journal_fixes"
    UNION ALL SELECT workspace_id, session_id, command, output FROM "journal_commands"
  ) entry (workspace_id, session_id, tried, output) GROUP BY 1, 2
) entries (of_workspace, of_session) ON (of_workspace, of_session) = (w.workspace_id, session_id);--> statement-breakpoint
ALTER TABLE "journal_sessions" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_fixes" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "journal_commands" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
RESET enable_nestloop;--> statement-breakpoint
RESET enable_mergejoin;--> statement-breakpoint
DROP FUNCTION "name_part_lexemes";--> statement-breakpoint

-- Errors keep their old words, now marked as an error's, until their project's object has sent them all again.
INSERT INTO "search_index" (workspace_id, kind, id, project_id, signature, listed_at, seen_count, words)
SELECT workspace_id, 'error', project_id || ' ' || signature, project_id, signature, last_seen_at, seen_count,
  array_to_tsvector(ARRAY(SELECT overlay(word PLACING '#' FROM 6 FOR 0) FROM unnest(tsvector_to_array(words)) word))
FROM "error_summaries" WHERE state <> 'unseen';--> statement-breakpoint
TRUNCATE "summarised_projects";--> statement-breakpoint
ALTER TABLE "search_index" FORCE ROW LEVEL SECURITY;--> statement-breakpoint

-- Only the functions below read the table, and they pass its rows to each other by `ctid`. A tenant may call the last
-- three. Each query has one right plan whatever the statistics say, which are missing or wrong after an import:
-- `|| ''` keeps the planner off the B-trees.

-- The workspace's newest rows of one kind, which show how common a word is without counting it everywhere.
CREATE FUNCTION "search_sample"("of_kind" text) RETURNS tsvector[] LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
BEGIN
  RETURN ARRAY(
    SELECT words FROM public.search_index
    WHERE kind = of_kind AND workspace_id = current_setting('dejabug.workspace_id', true)
    ORDER BY listed_at DESC, id DESC LIMIT 128
  );
END
$$;--> statement-breakpoint

-- Up to `wanted` matches, in no order.
CREATE FUNCTION "search_some"("query" tsquery, "wanted" int) RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT ctid FROM public.search_index
    WHERE words @@ query AND workspace_id || '' = current_setting('dejabug.workspace_id', true) LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- As `search_ordered`, by reading down the list. It reads 128 rows for each that is wanted, then ends with a null.
CREATE FUNCTION "search_walk"(
  "of_kind" text, "query" tsquery, "wanted" int, "by_count" boolean, "after_count" int, "after_time" bigint, "after_id" text
) RETURNS tid[] LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  reach bigint := wanted * 128::bigint;
BEGIN
  RETURN ARRAY(
    SELECT CASE WHEN place < reach THEN row_id END FROM (
      SELECT row_id, is_match, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS place FROM (
        (SELECT ctid, words @@ query FROM public.search_index
         WHERE NOT by_count AND kind = of_kind AND workspace_id = in_workspace AND (listed_at, id) < (after_time, after_id)
         ORDER BY listed_at DESC, id DESC LIMIT reach)
        UNION ALL
        (SELECT ctid, words @@ query FROM public.search_index
         WHERE by_count AND seen_count > 0 AND workspace_id = in_workspace
           AND (seen_count, listed_at, id) < (after_count, after_time, after_id)
         ORDER BY seen_count DESC, listed_at DESC, id DESC LIMIT reach)
      ) listed (row_id, is_match)
    ) numbered WHERE is_match OR place = reach LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- The `wanted` matches that follow a place in the list, newest or most seen first. Common ones are met soonest by
-- reading down the list, and rare ones through the index of words.
CREATE FUNCTION "search_ordered"(
  "of_kind" text, "query" tsquery, "wanted" int, "sample" tsvector[], "by_count" boolean DEFAULT false,
  "after_count" int DEFAULT 0, "after_time" bigint DEFAULT 9007199254740991, "after_id" text DEFAULT ''
) RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
DECLARE
  row_ids tid[];
BEGIN
  IF EXISTS (SELECT FROM (SELECT unnest(sample) AS words) s WHERE words @@ query OFFSET 1) THEN
    row_ids := public.search_walk(of_kind, query, wanted, by_count, after_count, after_time, after_id);
    IF array_position(row_ids, NULL) IS NULL THEN RETURN row_ids; END IF;
  END IF;
  RETURN ARRAY(
    SELECT ctid FROM public.search_index
    WHERE words @@ query AND workspace_id || '' = current_setting('dejabug.workspace_id', true) AND kind || '' = of_kind
      AND (seen_count * by_count::int, listed_at, id) < (after_count * by_count::int, after_time, after_id)
    ORDER BY seen_count * by_count::int DESC, listed_at DESC, id DESC LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- The `wanted` matches with the shortest errors, which have least besides what was asked for. Age decides only where
-- over a tenth of the rows match, and reading them all would cost more as the workspace grows.
CREATE FUNCTION "search_shortest"("of_kind" text, "query" tsquery, "wanted" int, "sample" tsvector[]) RETURNS tid[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF EXISTS (SELECT FROM (SELECT unnest(sample) AS words) s WHERE words @@ query OFFSET 12) THEN
    RETURN public.search_ordered(of_kind, query, greatest(wanted, 100), sample);
  END IF;
  RETURN ARRAY(
    SELECT ctid FROM public.search_index
    WHERE words @@ query AND workspace_id || '' = current_setting('dejabug.workspace_id', true)
    ORDER BY error_words, listed_at DESC, id DESC LIMIT wanted
  );
END
$$;--> statement-breakpoint

-- Matches of the first query in the list's order, then the rest of the second's, and so on. `score` is the query's place.
CREATE FUNCTION "search_matches"(
  "of_kind" text, "queries" tsquery[], "wanted" int, "by_count" boolean DEFAULT false,
  "after_count" int DEFAULT 0, "after_time" bigint DEFAULT 9007199254740991, "after_id" text DEFAULT ''
) RETURNS TABLE ("id" text, "project_id" text, "signature" text, "score" float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  sample tsvector[] := public.search_sample(of_kind);
  given tid[] := '{}';
  fresh tid[];
BEGIN
  FOR place IN 1..cardinality(queries) LOOP
    fresh := public.search_ordered(of_kind, queries[place], wanted, sample, by_count, after_count, after_time, after_id);
    fresh := ARRAY(
      SELECT hit FROM unnest(fresh) WITH ORDINALITY hits (hit, n)
      WHERE hit NOT IN (SELECT unnest(given)) ORDER BY n LIMIT wanted - cardinality(given)
    );
    RETURN QUERY SELECT found_row.*, place::float8 FROM unnest(fresh) hit,
      LATERAL (SELECT i.id, i.project_id, i.signature FROM public.search_index i WHERE ctid = hit OFFSET 0) found_row;
    given := given || fresh;
    EXIT WHEN cardinality(given) = wanted;
  END LOOP;
END
$$;--> statement-breakpoint

-- The places of the queries that match some row. Few of a typo's respellings do, so they are tried in groups.
CREATE FUNCTION "search_known"("queries" tsquery[]) RETURNS SETOF int
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  FOR head IN 1..cardinality(queries) BY 16 LOOP
    CONTINUE WHEN cardinality(queries) > 16
      AND public.search_some(array_to_string(queries[head:head + 15], '|')::tsquery, 1) = '{}';
    FOR place IN head..least(head + 15, cardinality(queries)) LOOP
      IF public.search_some(queries[place], 1) <> '{}' THEN RETURN NEXT place; END IF;
    END LOOP;
  END LOOP;
END
$$;--> statement-breakpoint

-- The ranker. `score` is the share of the terms' weight that a row within `scope` has, and `matched` their places.
-- A term weighs its `worth` times its rarity. Among equals, rows that match `preferred` come first, then the newest.
-- `same` is given when errors are compared. It matches rows with exactly these words, which lead, then short errors.
CREATE FUNCTION "search_closest"(
  "of_kind" text, "terms" tsquery[], "worths" float8[], "scope" tsquery, "same" tsquery, "preferred" tsquery, "wanted" int
) RETURNS TABLE ("id" text, "project_id" text, "signature" text, "score" float8, "matched" int[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  few CONSTANT int := 20;
  sample tsvector[] := public.search_sample(of_kind);
  weights float8[] := worths;
  common tsquery[] := '{}';
  lesser tsquery[] := '{}';
  candidates tid[] := '{}';
  row_ids tid[];
  term record;
  query tsquery;
  previous tsquery;
  width int;
BEGIN
  -- Every row that has a rare term is a candidate, however old.
  FOR term IN
    SELECT t.query, place::int, (SELECT count(*) FROM (SELECT unnest(sample) AS words) s WHERE words @@ t.query) AS seen
    FROM unnest(terms) WITH ORDINALITY t (query, place) ORDER BY 3, 2
  LOOP
    row_ids := CASE WHEN term.seen <= 3 OR cardinality(sample) < 128
      THEN public.search_some(coalesce(term.query && scope, term.query), few + 1) END;
    -- A word that no row has counts half, so that two or three of them in a question do not hide its answer.
    weights[term.place] := worths[term.place] * (1 + ln((cardinality(sample) + 1) / (term.seen + 0.5)))
      * CASE WHEN row_ids = '{}' THEN 0.5 ELSE 1 END;
    IF cardinality(row_ids) <= few THEN candidates := candidates || row_ids;
    ELSIF worths[term.place] < 1 THEN lesser := lesser || term.query;
    ELSE common := common || term.query;
    END IF;
  END LOOP;
  IF common = '{}' THEN common := lesser; lesser := '{}'; END IF;

  IF same IS NOT NULL THEN
    query := coalesce(same && scope, same);
    row_ids := public.search_ordered(of_kind, query, wanted, sample);
    IF cardinality(row_ids) = wanted THEN
      row_ids := row_ids || public.search_ordered(of_kind, query && preferred, wanted, sample);
    END IF;
    candidates := candidates || row_ids;
  END IF;

  -- Of the other terms, ask for all, all but the lesser, all but one of the rarest 8, 4 and 2, then any, until enough come.
  FOREACH width IN ARRAY ARRAY[-1, 0, 8, 4, 2, 1] LOOP
    EXIT WHEN common = '{}';
    query := CASE width
      WHEN -1 THEN array_to_string(ARRAY(SELECT format('(%s)', unnest(common || lesser))), '&')
      WHEN 0 THEN array_to_string(ARRAY(SELECT format('(%s)', unnest(common))), '&')
      WHEN 1 THEN array_to_string(common, '|')
      ELSE (
        SELECT string_agg((
          SELECT string_agg(format('(%s)', kept), '&') FROM unnest(common[:width]) WITH ORDINALITY k (kept, n)
          WHERE n <> omitted
        ), '|') FROM generate_subscripts(common[:width], 1) omitted
      )
    END::tsquery;
    CONTINUE WHEN query IS NULL OR query = previous;
    previous := query;
    query := coalesce(query && scope, query);
    row_ids := CASE WHEN same IS NULL THEN public.search_ordered(of_kind, query, greatest(wanted, few), sample)
      ELSE public.search_shortest(of_kind, query, greatest(wanted, few), sample) END;
    candidates := candidates || row_ids;
    EXIT WHEN cardinality(row_ids) >= wanted;
  END LOOP;

  RETURN QUERY
  SELECT i.id, i.project_id, i.signature,
    round((shared / (SELECT sum(weight) FROM unnest(weights) weight))::numeric, 4)::float8, places
  FROM (
    -- strip() reads a long value once, where each term would read it again.
    SELECT r.id, r.project_id, r.signature, listed_at, error_words, strip(words) AS words
    FROM public.search_index r WHERE ctid = ANY (candidates) OFFSET 0
  ) i, LATERAL (
    SELECT coalesce(sum(weight), 0) AS shared, coalesce(array_agg(place::int), '{}') AS places
    FROM unnest(terms, weights) WITH ORDINALITY t (query, weight, place) WHERE words @@ t.query
  ) overlap
  ORDER BY words @@ same DESC, 4 DESC, CASE WHEN same IS NOT NULL THEN error_words END, words @@ preferred DESC,
    listed_at DESC, i.id DESC
  LIMIT wanted;
END
$$;--> statement-breakpoint

REVOKE ALL ON FUNCTION "search_sample", "search_some", "search_walk", "search_ordered", "search_shortest", "search_matches", "search_known", "search_closest" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "search_matches", "search_known", "search_closest" TO "dejabug_tenant";
