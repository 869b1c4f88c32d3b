import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { type SQL, sql } from "drizzle-orm";
import { PgDialect } from "drizzle-orm/pg-core";
import pg from "pg";
import * as z from "zod";
import { addUser } from "../../../src/client/admin.ts";
import { digest } from "../../../src/core/digest.ts";
import { createSecret } from "../../../src/gateway/services/auth/seal.ts";
import { SESSION_PREFIX } from "../../../src/gateway/services/sign-in/sessions.ts";
import { readInstance } from "../../../src/host/instance.ts";
import { startCli } from "../../../test/support/cli.ts";
import { ownedDatabase } from "../../../test/support/owned-database.ts";
import { timed } from "../figures.ts";
import type { RealError } from "../journal/search-corpus.ts";
import type { CleanUps } from "../journal/search-subjects.ts";
import { type Seeded, seed } from "./seed.ts";

const [TEAM, EMAIL] = ["bench", "bench@example.com"];
const Ids = z.tuple([z.object({ workspace_id: z.string(), user_id: z.string() })]);

export const IS_EMBEDDED = process.argv.includes("--embedded");

export interface Subject {
  home: string;
  cookie: string;
  seeded: Seeded;
}

/** The built gateway on a database of its own, with one team of `size` errors and a member who is signed in. */
export async function filledGateway(errors: RealError[], size: number, cleanUps: CleanUps): Promise<Subject> {
  const database = IS_EMBEDDED ? undefined : await ownedDatabase();
  const dataDir = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
  cleanUps.push(
    () => database?.drop(),
    () => rmSync(dataDir, { recursive: true, force: true }),
  );
  const start = async () => {
    const cli = startCli(["gateway", "--port", "0", "--data", dataDir], {
      env: { DATABASE_URL: database?.url, DEJABUG_RATE_LIMIT: "none" },
    });
    cleanUps.push(cli.stop);
    await cli.said("Ctrl-C");
    return { ...(await readInstance(dataDir)), stop: cli.stop };
  };

  const first = await start();
  await addUser({ origin: first.url, token: first.adminToken, direct: true }, { email: EMAIL, team: TEAM });
  await first.stop();
  // A gate with no storage reads its projects from Postgres.
  rmSync(join(dataDir, "objects"), { recursive: true });

  const session = SESSION_PREFIX + createSecret().secret;
  const connection: Connection = await (database ? connect(database.url) : PGlite.create(join(dataDir, "postgres")));
  const run = async (statement: SQL): Promise<unknown[]> => {
    const { sql: text, params } = new PgDialect().sqlToQuery(statement);
    return (await connection.query(text, params)).rows;
  };
  const { ms, result: seeded } = await timed(async () => {
    const [{ workspace_id: workspaceId, user_id: id }] = Ids.parse(
      await run(
        sql`select workspace_id, user_id from memberships join workspaces on id = workspace_id where slug = ${TEAM}`,
      ),
    );
    await run(sql`
      insert into sessions (hash, user_id, epoch, expires_at)
      select ${digest(session)}, id, epoch, now() + interval '1 day' from users where id = ${id}`);
    const made = await seed(run, { workspaceId, user: { id, email: EMAIL } }, errors, size);
    // Now, so that autovacuum does not do it during the timing. The embedded Postgres goes an hour without.
    if (database) await run(sql`vacuum analyze`);
    return made;
  }).finally(() => connection.close());
  console.log(`Stored ${size} errors in ${Math.round(ms / 1000)} s.`);
  return { home: `${(await start()).url}/w/${TEAM}`, cookie: `dejabug_session=${session}`, seeded };
}

interface Connection {
  query(text: string, params: unknown[]): Promise<{ rows: unknown[] }>;
  close(): Promise<void>;
}

async function connect(url: string): Promise<Connection> {
  const client = new pg.Client(url);
  await client.connect();
  return { query: (text, params) => client.query(text, params), close: () => client.end() };
}
