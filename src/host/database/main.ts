// The database process: the bridge, over PGlite or a Postgres server. It stops when its stdin ends.

import { writeSync } from "node:fs";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { CONTROL_FD, type Report } from "../process/child.ts";
import type { Backend } from "./backend.ts";
import { startBridge } from "./bridge.ts";
import { SETTINGS_VARIABLE, type Settings, settingsSchema } from "./program.ts";

try {
  await serve(settingsSchema.parse(JSON.parse(process.env[SETTINGS_VARIABLE] ?? "{}")));
  process.exit(0);
} catch (error) {
  console.error(error);
  const unexpected = new Failure("internal", `The database did not start: ${getErrorMessage(error)}.`);
  const { code, message } = error instanceof Failure ? error : unexpected;
  report({ event: "failure", code, message });
  process.exit(1);
}

async function serve({ source, secret, port }: Settings): Promise<void> {
  const backend = await openBackend(source);
  const bridge = await startBridge(backend, secret, port);
  report({ event: "listen", port: bridge.port });
  await new Promise((resolve) => {
    process.stdin.on("end", resolve).resume();
    process.on("SIGINT", resolve).on("SIGTERM", resolve);
  });
  bridge.close();
  await backend.close();
}

async function openBackend(source: Settings["source"]): Promise<Backend> {
  if ("url" in source) return (await import("./server.ts")).openServer(source.url);
  return (await import("./embedded.ts")).openEmbedded(source.folder, source.packageRoot);
}

function report(event: Report): void {
  writeSync(CONTROL_FD, `${JSON.stringify(event)}\n`);
}
