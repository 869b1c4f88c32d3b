// Deploys the built Worker to Cloudflare, over a Neon database. See docs/hosting.md.

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { Failure } from "../../src/core/failure.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { checkOwner, dropOtherLogins, ensureLogin, loginFor } from "./login.ts";
import { readSettings, type Settings } from "./settings.ts";
import { smokeTest } from "./smoke.ts";
import { dryRun, secretNames, upload } from "./wrangler.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

interface Options {
  dryRun?: boolean;
  replaceSecret?: boolean;
}

async function deploy(options: Options): Promise<void> {
  console.log("Checking the settings and the database.");
  const settings = readSettings(process.env);
  const { ownerUrl, origin, adminToken } = settings;
  if (options.replaceSecret && !settings.secret) {
    throw new Failure("invalid_argument", "--replace-secret needs the new value in DEJABUG_SECRET.");
  }
  await checkOwner(ownerUrl);
  const login = loginFor(settings);
  const always = { ...settings.others, DATABASE_URL: login.url };
  if (options.dryRun) {
    dryRun();
    const when = options.replaceSecret ? "in place of the Worker's" : "unless the Worker has one";
    console.log(`Nothing was changed, and Cloudflare was not asked. A deploy would:
  migrate the database, and make the login ${login.name} if it is missing
  set ${Object.keys(always).join(", ")}
  set DEJABUG_SECRET, ${when}
  upload the Worker, and test ${origin}`);
    return;
  }
  const secrets = { ...always, ...sealingSecret(settings, options) };

  console.log("Migrating the database.");
  await migrateServer(ownerUrl, ROOT);
  await ensureLogin(ownerUrl, login);

  console.log(`Uploading the Worker, with ${Object.keys(secrets).join(", ")}. It connects as ${login.name}.`);
  const deployment = randomUUID();
  upload(secrets, deployment);

  console.log(`Testing ${origin}.`);
  const { has_users } = await smokeTest(origin, adminToken, deployment);
  for (const name of await dropOtherLogins(ownerUrl, login)) console.log(`Dropped the earlier login ${name}.`);
  console.log(`Dejabug is ready at ${origin}/mcp`);
  if (has_users) return;
  console.log(`It has no user yet. With DEJABUG_ADMIN_TOKEN still set, these print a key and a link to set a password:
  export DEJABUG_API_BASE=${origin}
  node dist/cli.js admin add-user you@example.com
  node dist/cli.js admin reset-password you@example.com`);
}

/** Every key and token is sealed with it, so the one that the Worker has is kept. */
function sealingSecret({ secret }: Settings, { replaceSecret }: Options): Record<string, string> {
  if (secretNames().includes("DEJABUG_SECRET") && !replaceSecret) {
    console.log("The Worker keeps the DEJABUG_SECRET that it has.");
    return {};
  }
  if (secret) return { DEJABUG_SECRET: secret };
  throw new Failure(
    "invalid_argument",
    "A first deploy needs DEJABUG_SECRET. Make one with `openssl rand -hex 32`, and keep it: Cloudflare never shows it again.",
  );
}

process.chdir(ROOT);
try {
  await new Command("npm run deploy --")
    .description("deploy to Cloudflare and Neon, with the settings in the environment (see docs/hosting.md)")
    .option("--dry-run", "check the settings, the database and the bundle, and change nothing")
    .option("--replace-secret", "replace the Worker's DEJABUG_SECRET, which ends every key and token")
    .action(deploy)
    .parseAsync();
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
