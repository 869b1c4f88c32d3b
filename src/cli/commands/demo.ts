import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { howToHost, PACKAGE_ROOT, requireFullPackage } from "../installation.ts";
import { applyStyle, stopSignal } from "../terminal.ts";

export async function demo(): Promise<void> {
  requireFullPackage("demo");
  const interrupted = stopSignal();
  const folder = await realpath(await mkdtemp(join(tmpdir(), "dejabug-demo-")));
  // The relays keep their notes beside the config file, and the demo leaves nothing behind.
  process.env.DEJABUG_CONFIG_PATH = join(folder, "config.json");
  try {
    await runDemo(folder, interrupted);
    const passed = applyStyle("green", "The demo passed.");
    console.log(`\n${passed} Start a gateway that keeps its data with ${howToHost()}.`);
  } catch (error) {
    throw interrupted.aborted ? new Failure("unavailable", "The demo was stopped.") : error;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function runDemo(folder: string, interrupted: AbortSignal): Promise<void> {
  const { startGateway } = await import("../../host/gateway.ts");
  const { runScenario } = await import("../demo-scenario.ts");
  console.log("Starting a gateway and its database in a temporary folder. This takes a few seconds.");
  const gateway = await startGateway({
    packageRoot: PACKAGE_ROOT,
    dataDir: join(folder, "gateway"),
    host: "127.0.0.1",
    port: 0,
    signal: interrupted,
    onProgress: () => {},
  });
  const finished = new AbortController();
  try {
    const admin = { origin: gateway.url, token: gateway.adminToken, direct: true };
    await Promise.race([runScenario(admin, folder, AbortSignal.any([interrupted, finished.signal])), gateway.done]);
  } finally {
    finished.abort();
    await gateway.stop();
  }
}
