import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import pg from "pg";
import { freePort } from "./free-port.ts";

/** A superuser's URL on a real Postgres server, set by `npm run suite -- postgres`. `npm test` runs on PGlite. */
export const SERVER_URL = process.env.TEST_DATABASE_URL;

export async function asSuperuser(sql: string, url = SERVER_URL) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

export async function scratchDatabase() {
  const name = `dejabug_test_${randomUUID().slice(0, 8)}`;
  await asSuperuser(`create database ${name}`);
  const url = new URL(String(SERVER_URL));
  url.pathname = name;
  return { url: url.href, drop: () => asSuperuser(`drop database ${name} with (force)`) };
}

/** A loopback proxy to a database, to stop and start in place of a server that other tests are using. */
export async function switchable(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const upstream = connect(target);
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    client.pipe(upstream).pipe(client);
  });
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1"), "listening");
  url.host = `127.0.0.1:${port}`;
  return {
    url: url.href,
    start: () => once(server.listen(port, "127.0.0.1"), "listening"),
    /** As a machine that loses power does: open connections carry nothing more, and neither end is told. */
    silence() {
      for (const socket of sockets) socket.unpipe();
    },
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
