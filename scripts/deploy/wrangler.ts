import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import spawn from "cross-spawn";
import * as z from "zod";
import { Failure } from "../../src/core/failure.ts";
import { parseJson } from "../../src/core/json.ts";
import { SETTING_NAMES } from "./settings.ts";

const SecretList = z.array(z.object({ name: z.string() }));
const NO_WORKER = /Worker "[^"]+" not found/;

/** The banner is what asks npm for a newer wrangler. */
export const QUIET = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

export function dryRun(): void {
  if (wrangler(["deploy", "--dry-run"], "inherit").status !== 0) {
    throw new Failure("refused", "wrangler does not accept the bundle or wrangler.toml.");
  }
}

/** Any doubt stops the deploy: to take a failure for a first deploy would replace DEJABUG_SECRET. */
export function secretNames(): string[] {
  const { status, stdout, stderr } = wrangler(["secret", "list", "--format", "json"], "pipe");
  if (status !== 0 && NO_WORKER.test(stderr)) return [];
  // wrangler prints its notices, such as that of a proxy, before the list.
  const secrets = status === 0 && parseJson(SecretList, stdout.slice(stdout.search(/^\[\]?$/m)));
  if (secrets) return secrets.map(({ name }) => name);
  throw new Failure(
    "unavailable",
    `wrangler could not list the Worker's secrets, so nothing was changed. It needs CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID.\n${stderr}`,
  );
}

/** The code and its secrets go up as one version. Secrets that are left out keep their values. */
export function upload(secrets: Record<string, string>, deployment: string): void {
  const folder = mkdtempSync(join(tmpdir(), "dejabug-deploy-"));
  // Ctrl-C ends wrangler. We stay, to remove the file.
  const stay = (): void => {};
  process.on("SIGINT", stay).on("SIGTERM", stay);
  try {
    const file = join(folder, "secrets.json");
    writeFileSync(file, JSON.stringify(secrets), { mode: 0o600 });
    const args = ["deploy", "--secrets-file", file, "--var", `DEJABUG_DEPLOYMENT:${deployment}`];
    if (wrangler(args, "inherit").status !== 0) {
      throw new Failure("unavailable", "wrangler did not finish the deploy. It is safe to run this again.");
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
    process.off("SIGINT", stay).off("SIGTERM", stay);
  }
}

function wrangler(
  args: string[],
  stdio: "inherit" | "pipe",
): { status: number | null; stdout: string; stderr: string } {
  const inherited = Object.entries(process.env).filter(([name]) => !SETTING_NAMES.includes(name));
  const env = { ...QUIET, ...Object.fromEntries(inherited) };
  const result = spawn.sync("wrangler", args, { stdio, env, encoding: "utf8" });
  if (result.error) throw new Failure("not_found", "wrangler could not be started. `npm run deploy` installs it.");
  return result;
}
