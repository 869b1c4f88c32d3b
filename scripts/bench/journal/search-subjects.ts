import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { addUser } from "../../../src/client/admin.ts";
import { ensureMember } from "../../../src/db/accounts.ts";
import { insertRows } from "../../../src/db/journal/rows.ts";
import { asTenant } from "../../../src/db/transaction.ts";
import { startBridge } from "../../../src/host/database/bridge.ts";
import { bridgeBindings } from "../../../src/host/database/program.ts";
import { openServer } from "../../../src/host/database/server.ts";
import { readInstance } from "../../../src/host/instance.ts";
import { startCli } from "../../../test/support/cli.ts";
import { ownedDatabase } from "../../../test/support/owned-database.ts";
import { startRecorder } from "../../../test/support/recorder.ts";
import { asSuperuser } from "../../../test/support/scratch-database.ts";
import { type Made, make, type RealError } from "./search-corpus.ts";

const EMAIL = "bench@example.com";

export interface Subject {
  name: string;
  size: number;
  client: Client;
}

export type CleanUps = (() => unknown)[];

function* batches(errors: RealError[], size: number, each: number): Generator<Made[]> {
  for (let from = 0; from < size; from += each)
    yield Array.from({ length: Math.min(each, size - from) }, (_, at) => make(errors, from + at, size));
}

export async function filledRecorder(errors: RealError[], size: number, cleanUps: CleanUps): Promise<Subject> {
  const recorder = await startRecorder();
  cleanUps.push(recorder.close);
  for (const batch of batches(errors, size, 500)) {
    const { imported } = await recorder.call("import_sessions", {
      payload: {
        schema_version: 4,
        sessions: batch.map(({ session }) => ({ ...session, tags: JSON.stringify(session.tags) })),
        fixes: batch.map(({ fix }) => ({ ...fix, worked: Number(fix.worked) })),
        commands: batch.map(({ command }) => command),
      },
    });
    if (imported.sessions !== batch.length) throw new Error("The recorder did not take every session.");
  }
  return { name: `recorder, ${size}`, size, client: recorder.client };
}

/** The built gateway, on a database of its own. */
export async function filledGateway(errors: RealError[], size: number, cleanUps: CleanUps): Promise<Subject> {
  const database = await ownedDatabase();
  const dataDir = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
  const cli = startCli(["gateway", "--port", "0", "--data", dataDir], {
    env: { DATABASE_URL: database.url, DEJABUG_RATE_LIMIT: "none" },
  });
  cleanUps.push(database.drop, () => rmSync(dataDir, { recursive: true, force: true }), cli.stop);
  await cli.said("Ctrl-C");
  await fill(database.url, errors, size);

  const { url, adminToken } = await readInstance(dataDir);
  const { api_key } = await addUser({ origin: url, token: adminToken, direct: true }, { email: EMAIL });
  const client = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${api_key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp/journal", url), { requestInit }));
  cleanUps.push(() => client.close());
  return { name: `Dejabug, ${size}`, size, client };
}

async function fill(databaseUrl: string, errors: RealError[], size: number): Promise<void> {
  const backend = openServer(databaseUrl);
  const bridge = await startBridge(backend, "bench", 0);
  try {
    const settings = bridgeBindings(bridge.port, "bench");
    const { workspaceId } = await ensureMember(settings, EMAIL);
    const start = performance.now();
    for (const batch of batches(errors, size, 250)) {
      await asTenant(settings, workspaceId, (db) =>
        insertRows(db, workspaceId, {
          sessions: batch.map(({ session }) => session),
          fixes: batch.map(({ fix }) => fix),
          commands: batch.map(({ command }) => command),
        }),
      );
    }
    const seconds = Math.round((performance.now() - start) / 1000);
    // Now, so that autovacuum does not do it during the timing.
    await asSuperuser("vacuum analyze", databaseUrl);
    const [{ bytes }] = await asSuperuser("select pg_total_relation_size('search_index') as bytes", databaseUrl);
    console.log(`Stored ${size} sessions in ${seconds} s. Their index takes ${Math.round(bytes / 1e6)} MB.`);
  } finally {
    bridge.close();
    await backend.close();
  }
}
