import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

export const NOTES = "create table notes (id int primary key, body text)";

const WRANGLER = `
name = "probe"
main = "dist/worker.js"
compatibility_date = "2026-12-01"
[[durable_objects.bindings]]
name = "COUNTER"
class_name = "Counter"
`;

/** Shows its bindings, counts in a Durable Object, runs SQL through Neon's driver, and logs. */
const WORKER = `
import { DurableObject } from "cloudflare:workers";
import { neon, neonConfig } from "@neondatabase/serverless";

export class Counter extends DurableObject {
  next() {
    const { sql } = this.ctx.storage;
    sql.exec("create table if not exists hits (n integer primary key)");
    return sql.exec("insert into hits default values returning n").one().n;
  }
}

export default {
  async fetch(request, env) {
    switch (new URL(request.url).pathname) {
      case "/health":
        if (env.DEJABUG_PUBLIC_URL !== "nonsense") break;
        return Response.json({ error: { message: "The public URL is nonsense." } }, { status: 503 });
      case "/env":
        return Response.json({ ...env, COUNTER: undefined });
      case "/count":
        return Response.json(await env.COUNTER.getByName("one").next());
      case "/sql":
        neonConfig.fetchEndpoint = env.DATABASE_HTTP_ENDPOINT;
        neonConfig.fetchFunction = (url, init) => env.PRIVATE_NETWORK.fetch(url, init);
        return Response.json(await neon(env.DATABASE_URL).query(await request.text()));
      case "/fetch-bridge":
        return Response.json(await fetch(env.DATABASE_HTTP_ENDPOINT).then(() => "reached", () => "refused"));
      case "/log":
        console.log(JSON.stringify({ event: "probe" }));
    }
    return Response.json("ok");
  },
};
`;

export function scratchFolder() {
  // The space and the accent prove that paths are never pasted into a shell script or a config.
  const path = mkdtempSync(join(tmpdir(), "dejabug höst-"));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}

export function write(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

export function writeMigrations(root: string, statements: string[]) {
  const entries = statements.map((_, idx) => ({ idx, when: 1000 + idx, tag: `step_${idx}`, breakpoints: true }));
  write(join(root, "migrations/meta/_journal.json"), JSON.stringify({ entries }));
  for (const [idx, statement] of statements.entries()) write(join(root, `migrations/step_${idx}.sql`), statement);
  return root;
}

/** A package with the real database process and a small Worker, so the host is tested apart from the product. */
export async function buildPackage(root: string) {
  writeMigrations(root, [NOTES]);
  write(join(root, "wrangler.toml"), WRANGLER);
  write(join(root, "package.json"), '{"type": "module"}');
  symlinkSync(join(repository, "node_modules"), join(root, "node_modules"), "junction");
  const common = { absWorkingDir: repository, bundle: true, format: "esm" } as const;
  await Promise.all([
    build({
      ...common,
      stdin: { contents: WORKER, resolveDir: repository },
      outfile: join(root, "dist/worker.js"),
      external: ["cloudflare:*"],
    }),
    build({
      ...common,
      entryPoints: { "database-process": "src/host/database/main.ts" },
      outdir: join(root, "dist"),
      platform: "node",
      splitting: true,
      external: ["@electric-sql/pglite", "pg"],
    }),
  ]);
  return root;
}
