ALTER TABLE "workspaces" ADD COLUMN "former_slug" text;--> statement-breakpoint

-- Deletes a team that is marked as being deleted, with every row that is left of it.
CREATE FUNCTION "delete_team"("of_team" text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  DELETE FROM public.workspaces WHERE id = of_team AND kind = 'team' AND deleted_with IS NOT NULL
$$;--> statement-breakpoint
REVOKE ALL ON FUNCTION "delete_team" FROM PUBLIC;--> statement-breakpoint
GRANT EXECUTE ON FUNCTION "delete_team" TO "dejabug_accounts";
