import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { readInstance } from "../../src/host/instance.ts";
import { startCli } from "./cli.ts";
import { copyEmptyDatabase } from "./empty-database.ts";
import { freePort } from "./free-port.ts";
import { asSuperuser, SERVER_URL, scratchDatabase, switchable } from "./scratch-database.ts";

export interface GatewayAddress {
  url: string;
  dataDir: string;
}

/** The built gateway on real workerd, over the embedded Postgres or, given TEST_DATABASE_URL, a real server. */
export async function launchGateway(env = {}) {
  const dataDir = mkdtempSync(join(tmpdir(), "dejabug-data-"));
  const server = SERVER_URL ? await scratchDatabase() : undefined;
  if (!server) copyEmptyDatabase(join(dataDir, "postgres"));
  const link = server && (await switchable(server.url));

  const start = async (port: string) => {
    const cli = startCli(["gateway", "--port", port, "--data", dataDir], { env: { ...env, DATABASE_URL: link?.url } });
    await cli.said("Ctrl-C");
    return cli;
  };
  let cli = await start(String(await freePort()));
  const { url } = await readInstance(dataDir);
  const restart = async () => {
    cli = await start(new URL(url).port);
  };
  const children = async () => (await readInstance(dataDir)).children;

  return {
    url,
    dataDir,
    restart,
    children,
    printed: () => cli.printed.stdout,

    async killEverything() {
      for (const pid of Object.values(await children())) process.kill(pid, "SIGKILL");
      cli.child.kill("SIGKILL");
      await cli.ended;
    },

    /** Takes Postgres away, and returns what brings it back. */
    async stopDatabase(): Promise<() => unknown> {
      if (link) {
        link.stop();
        return link.start;
      }
      // A killed child would be restarted at once, so it is frozen, and killed only to end the outage.
      const pid = Number((await children()).database);
      process.kill(pid, "SIGSTOP");
      return () => process.kill(pid, "SIGKILL");
    },

    /** Runs SQL as a superuser. The embedded database has room for one process, so the gateway pauses for it. */
    async sql(...statements: string[]) {
      const results = [];
      if (server) {
        for (const statement of statements) results.push(await asSuperuser(statement, server.url));
        return results;
      }
      await cli.stop();
      const db = await PGlite.create(join(dataDir, "postgres"));
      for (const statement of statements) results.push((await db.query(statement)).rows);
      await db.close();
      await restart();
      return results;
    },

    async remove() {
      await cli.stop();
      link?.stop();
      await server?.drop();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}
