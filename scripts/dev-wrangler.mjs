// Runs the built Worker under `wrangler dev`, with an embedded database and the variables that point to it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

// Every Node that can run wrangler can also import TypeScript.
if (!process.features.typescript) {
  console.error("wrangler needs Node 22.19 or later. On this Node, use `npm start`.");
  process.exit(1);
}
const { bridgeBindings, databaseProgram } = await import("../src/host/database/program.ts");
const { claimFolder, getLayout, loadOrCreateSecret, randomSecret } = await import("../src/host/folder/data-folder.ts");
const { writePrivateFile } = await import("../src/host/folder/durable.ts");
const { RotatingLog } = await import("../src/host/folder/log.ts");
const { removeInstance, writeInstance } = await import("../src/host/instance.ts");
const { startChild } = await import("../src/host/process/child.ts");

const DATA = ".wrangler/dev";
const VARIABLES = `${DATA}/variables.env`;

const { port } = parseArgs({ options: { port: { type: "string", default: "8787" } } }).values;
const packageRoot = fileURLToPath(new URL("..", import.meta.url));
process.chdir(packageRoot);
const layout = getLayout(DATA);
const lock = await claimFolder(layout);

const secret = randomSecret();
const database = await startChild(
  databaseProgram(packageRoot, { source: { folder: layout.postgres, packageRoot }, secret, port: 0 }),
  { lock, log: new RotatingLog(layout.log), signal: new AbortController().signal },
);

const adminToken = randomSecret();
const variables = Object.entries({
  ...bridgeBindings(database.port, secret),
  DEJABUG_SECRET: loadOrCreateSecret(layout.secret),
  DEJABUG_ADMIN_TOKEN: adminToken,
});
writePrivateFile(VARIABLES, variables.map(([name, value]) => `${name}=${value}\n`).join(""));

console.log(`For a key: node dist/cli.js admin add-user you@example.com --data ${DATA}`);
const command = `wrangler dev --ip 127.0.0.1 --port ${Number(port)} --env-file ${VARIABLES} --persist-to ${DATA}/state`;
const wrangler = spawn(command, { stdio: "inherit", shell: true });
const children = { workerd: wrangler.pid, database: database.pid };
writeInstance(layout, { url: `http://127.0.0.1:${port}`, adminToken, pid: process.pid, children });

// Ctrl-C reaches wrangler too, and we leave when it has.
process.on("SIGINT", () => {});
[process.exitCode] = await once(wrangler, "exit");
removeInstance(layout);
await database.stop();
