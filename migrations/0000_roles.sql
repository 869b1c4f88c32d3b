-- Made in SQL, because a role made in Neon's console or API bypasses row-level security.
-- Roles belong to the whole server, so another database may have made them already.
DO $$
DECLARE
  role_name text;
BEGIN
  FOREACH role_name IN ARRAY ARRAY['dejabug_tenant', 'dejabug_accounts'] LOOP
    BEGIN
      IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role_name) THEN
        EXECUTE format('CREATE ROLE %I NOLOGIN NOBYPASSRLS', role_name);
      END IF;
    EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL;
    END;
    BEGIN
      EXECUTE format('GRANT %I TO CURRENT_USER', role_name);
    EXCEPTION
      WHEN unique_violation THEN NULL;
      -- An operator who withholds CREATEROLE makes and grants the roles beforehand.
      WHEN insufficient_privilege THEN
        IF NOT pg_has_role(role_name, 'MEMBER') THEN RAISE; END IF;
    END;
  END LOOP;
END $$;
