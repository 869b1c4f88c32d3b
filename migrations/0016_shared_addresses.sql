ALTER TABLE "users" DROP CONSTRAINT "users_email_unique";--> statement-breakpoint
ALTER TABLE "password_links" ADD COLUMN "kind" text DEFAULT 'operator' NOT NULL;--> statement-breakpoint
ALTER TABLE "password_links" DROP CONSTRAINT "password_links_pkey";--> statement-breakpoint
ALTER TABLE "password_links" ADD CONSTRAINT "password_links_user_id_kind_pk" PRIMARY KEY("user_id","kind");--> statement-breakpoint
ALTER TABLE "passwords" ADD COLUMN "known_sources" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "users" ADD COLUMN "cleared_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "users" ADD COLUMN "former_teams" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
CREATE INDEX "users_by_email" ON "users" USING btree ("email");--> statement-breakpoint
CREATE UNIQUE INDEX "one_verified_account_each" ON "users" USING btree ("email") WHERE "users"."email_verified";--> statement-breakpoint

-- Invitations to an address end only with its verified account, since anybody can make an unverified one.
CREATE OR REPLACE FUNCTION "delete_user"("of_user" text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  address text;
BEGIN
  SELECT CASE WHEN email_verified THEN email END INTO address FROM public.users WHERE id = of_user FOR UPDATE;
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
$$;
