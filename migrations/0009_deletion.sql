CREATE TABLE "tombstones" (
	"workspace_id" text NOT NULL,
	"id" text NOT NULL,
	"address_hash" text,
	"label" text,
	"after_project" text DEFAULT '' NOT NULL,
	"after_seq" bigint DEFAULT 0 NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "tombstones_workspace_id_id_pk" PRIMARY KEY("workspace_id","id")
);
--> statement-breakpoint
CREATE TABLE "workspace_limits" (
	"workspace_id" text PRIMARY KEY NOT NULL,
	"limits" jsonb NOT NULL,
	"seq" bigint NOT NULL
);
--> statement-breakpoint
ALTER TABLE "workspaces" ADD COLUMN "deleted_with" text;--> statement-breakpoint
ALTER TABLE "tombstones" ADD CONSTRAINT "tombstones_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "workspace_limits" ADD CONSTRAINT "workspace_limits_workspace_id_workspaces_id_fk" FOREIGN KEY ("workspace_id") REFERENCES "public"."workspaces"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "tombstones_by_id" ON "tombstones" USING btree ("id");--> statement-breakpoint
CREATE INDEX "outcomes_by_project" ON "outcomes" USING btree ("workspace_id","project_id");--> statement-breakpoint
CREATE INDEX "audit_events_by_actor" ON "audit_events" USING btree ("actor");--> statement-breakpoint
CREATE INDEX "audit_events_by_subject" ON "audit_events" USING btree ("subject");--> statement-breakpoint
ALTER TABLE "tombstones" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "tombstones" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "workspace_limits" ENABLE ROW LEVEL SECURITY;--> statement-breakpoint
ALTER TABLE "workspace_limits" FORCE ROW LEVEL SECURITY;--> statement-breakpoint
CREATE POLICY "tenant" ON "tombstones" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("tombstones"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
CREATE POLICY "accounts" ON "tombstones" AS PERMISSIVE FOR ALL TO "dejabug_accounts" USING (true);--> statement-breakpoint
CREATE POLICY "tenant" ON "workspace_limits" AS PERMISSIVE FOR ALL TO "dejabug_tenant" USING ("workspace_limits"."workspace_id" = current_setting('dejabug.workspace_id', true));--> statement-breakpoint
-- A tenant can act on a tombstone, and cannot make one.
GRANT SELECT, INSERT ON "tombstones" TO "dejabug_accounts";--> statement-breakpoint
GRANT SELECT ON "tombstones" TO "dejabug_tenant";--> statement-breakpoint
GRANT SELECT, INSERT, UPDATE ON "workspace_limits" TO "dejabug_tenant";--> statement-breakpoint

-- Writers share a workspace's lock, and a new tombstone takes it alone. So a write either commits before
-- the tombstone, and is there to be deleted, or sees it.
CREATE FUNCTION "await_writers"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(NEW.workspace_id, 0));
  RETURN NEW;
END
$$;--> statement-breakpoint
CREATE TRIGGER "await_writers" BEFORE INSERT ON "tombstones" FOR EACH ROW EXECUTE FUNCTION "await_writers"();--> statement-breakpoint

CREATE FUNCTION "address_hash"("in_workspace" text, "address" text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT encode(sha256(convert_to(in_workspace || ' ' || address, 'UTF8')), 'hex')
$$;--> statement-breakpoint

-- An outbox must get past a deleted project's rows, so they are dropped. A session has a caller, who is told.
CREATE FUNCTION "keep_project_deleted"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  of_project text;
BEGIN
  IF TG_TABLE_NAME = 'projects' THEN of_project := NEW.id; ELSE of_project := NEW.project_id; END IF;
  PERFORM pg_advisory_xact_lock_shared(hashtextextended(NEW.workspace_id, 0));
  PERFORM FROM public.tombstones WHERE (workspace_id, id) = (NEW.workspace_id, of_project);
  IF NOT FOUND THEN RETURN NEW; END IF;
  IF TG_TABLE_NAME = 'journal_sessions' THEN RAISE foreign_key_violation; END IF;
  RETURN NULL;
END
$$;--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "projects" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "memory_events" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "debug_logs" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "outcomes" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "journal_sessions" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();--> statement-breakpoint

-- What a new row calls this address: itself, unless its account was deleted and nobody has signed up with it since.
CREATE FUNCTION "name_for"("in_workspace" text, "address" text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  replacement text;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtextextended(in_workspace, 0));
  SELECT label INTO replacement FROM public.tombstones
  WHERE workspace_id = in_workspace AND label IS NOT NULL AND address_hash = public.address_hash(workspace_id, address)
  ORDER BY created_at DESC LIMIT 1;
  IF NOT FOUND THEN RETURN address; END IF;
  PERFORM FROM public.users u
  WHERE email = address AND NOT EXISTS (SELECT FROM public.tombstones t WHERE (t.workspace_id, t.id) = (in_workspace, u.id));
  RETURN CASE WHEN FOUND THEN address ELSE replacement END;
END
$$;--> statement-breakpoint
CREATE FUNCTION "keep_user_deleted"() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  replacement text;
BEGIN
  IF TG_TABLE_NAME = 'memory_events' THEN
    PERFORM pg_advisory_xact_lock_shared(hashtextextended(NEW.workspace_id, 0));
    SELECT label INTO replacement FROM public.tombstones
    WHERE (workspace_id, id) = (NEW.workspace_id, NEW.event #>> '{by,id}') AND label IS NOT NULL;
    IF FOUND THEN NEW.event := jsonb_set(NEW.event, '{by,email}', to_jsonb(replacement)); END IF;
  ELSIF TG_TABLE_NAME = 'audit_events' THEN
    replacement := public.name_for(NEW.workspace_id, NEW.actor);
    IF NEW.subject = NEW.actor THEN NEW.subject := replacement; END IF;
    NEW.actor := replacement;
  ELSE
    NEW.author := public.name_for(NEW.workspace_id, NEW.author);
  END IF;
  RETURN NEW;
END
$$;--> statement-breakpoint
CREATE TRIGGER "keep_user_deleted" BEFORE INSERT ON "memory_events" FOR EACH ROW EXECUTE FUNCTION "keep_user_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_user_deleted" BEFORE INSERT ON "audit_events" FOR EACH ROW EXECUTE FUNCTION "keep_user_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_user_deleted" BEFORE INSERT ON "journal_sessions" FOR EACH ROW EXECUTE FUNCTION "keep_user_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_user_deleted" BEFORE INSERT ON "journal_fixes" FOR EACH ROW EXECUTE FUNCTION "keep_user_deleted"();--> statement-breakpoint
CREATE TRIGGER "keep_user_deleted" BEFORE INSERT ON "journal_commands" FOR EACH ROW EXECUTE FUNCTION "keep_user_deleted"();--> statement-breakpoint

-- Deletes one batch of the project that a stored tombstone names. True once nothing is left.
CREATE FUNCTION "purge_project"("of_project" text, "batch" integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  table_name text;
  is_left boolean;
BEGIN
  PERFORM FROM public.tombstones WHERE (workspace_id, id) = (in_workspace, of_project);
  IF NOT FOUND THEN RAISE insufficient_privilege; END IF;

  FOREACH table_name IN ARRAY ARRAY['journal_sessions', 'memory_events', 'debug_logs', 'outcomes'] LOOP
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
$$;--> statement-breakpoint

-- Takes the address that a stored tombstone names out of one batch of rows. True once it is in none.
CREATE FUNCTION "unname_user"("of_user" text, "address" text, "batch" integer) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  in_workspace text := current_setting('dejabug.workspace_id', true);
  tombstone public.tombstones;
  last record;
  table_name text;
  is_left boolean;
BEGIN
  SELECT * INTO tombstone FROM public.tombstones
  WHERE (workspace_id, id, address_hash) = (in_workspace, of_user, public.address_hash(in_workspace, address));
  IF NOT FOUND THEN RAISE insufficient_privilege; END IF;

  -- An event must be read whole to see whose it is, so the tombstone keeps the place and each is read once.
  WITH page AS (
    SELECT ctid, project_id, seq FROM public.memory_events
    WHERE workspace_id = in_workspace AND (project_id, seq) > (tombstone.after_project, tombstone.after_seq)
    ORDER BY project_id, seq LIMIT batch
  ), renamed AS (
    UPDATE public.memory_events SET event = jsonb_set(event, '{by,email}', to_jsonb(tombstone.label))
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM page)) AND event #>> '{by,email}' = address
  ) SELECT project_id, seq INTO last FROM page ORDER BY project_id DESC, seq DESC LIMIT 1;
  IF FOUND THEN
    UPDATE public.tombstones SET after_project = last.project_id, after_seq = last.seq
    WHERE (workspace_id, id) = (in_workspace, of_user);
    RETURN false;
  END IF;

  FOREACH table_name IN ARRAY ARRAY['journal_sessions', 'journal_fixes', 'journal_commands'] LOOP
    EXECUTE format(
      'WITH chosen AS (SELECT ctid FROM public.%1$I WHERE workspace_id = $1 AND author = $2 LIMIT $3),
         renamed AS (UPDATE public.%1$I SET author = $4 WHERE ctid = ANY (ARRAY(TABLE chosen)))
       SELECT EXISTS (TABLE chosen)', table_name
    ) INTO is_left USING in_workspace, address, batch, tombstone.label;
    IF is_left THEN RETURN false; END IF;
  END LOOP;

  -- A key's or a client's name often holds that of its owner's machine.
  UPDATE public.audit_events SET
    actor = CASE actor WHEN address THEN tombstone.label ELSE actor END,
    subject = CASE subject WHEN address THEN tombstone.label ELSE subject END,
    detail = CASE WHEN action NOT IN ('key_created', 'client_connected') THEN detail END
  WHERE seq = ANY (ARRAY(
    SELECT seq FROM public.audit_events WHERE workspace_id = in_workspace AND address IN (actor, subject) LIMIT batch
  ));
  RETURN NOT FOUND;
END
$$;--> statement-breakpoint

-- Deletes a user whose private workspace is marked, with every workspace that is marked as going with them.
-- False, with nothing deleted, when they have joined a team meanwhile.
CREATE FUNCTION "delete_user"("of_user" text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  address text;
BEGIN
  SELECT email INTO address FROM public.users WHERE id = of_user FOR UPDATE;
  IF NOT FOUND THEN RETURN true; END IF;
  PERFORM FROM public.workspaces WHERE (owner_id, deleted_with) = (of_user, of_user);
  IF NOT FOUND THEN RAISE insufficient_privilege; END IF;
  PERFORM FROM public.memberships JOIN public.workspaces ON id = workspace_id WHERE user_id = of_user AND kind = 'team';
  IF FOUND THEN RETURN false; END IF;

  DELETE FROM public.invitations WHERE email = address;
  DELETE FROM public.workspaces WHERE deleted_with = of_user;
  DELETE FROM public.users WHERE id = of_user;
  RETURN true;
END
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "purge_project", "unname_user", "delete_user" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "purge_project", "unname_user" TO "dejabug_tenant";--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "delete_user" TO "dejabug_accounts";
