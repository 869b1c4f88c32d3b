import { resolve } from "node:path";
import { addOwner, type Owner } from "../../client/admin.ts";
import { DEFAULT_DATA_DIR } from "../../client/config-path.ts";
import { parseGatewayOrigin } from "../../client/gateway.ts";
import { OperatorSettings } from "../../core/settings.ts";
import { PACKAGE_ROOT, quoteForShell, requireFullPackage, selfCommand } from "../installation.ts";
import { applyStyle, stopSignal } from "../terminal.ts";

interface Options {
  port: number;
  host: string;
  data: string;
  publicUrl?: string;
  owner: string;
}

export async function gateway({ port, host, data, owner, ...options }: Options): Promise<void> {
  requireFullPackage("gateway");
  const signal = stopSignal();
  const { startGateway } = await import("../../host/gateway.ts");
  // npm runs scripts in the package's folder, but a relative path means the one that the user is in.
  const dataDir = resolve((process.env.npm_lifecycle_event === "start" && process.env.INIT_CWD) || ".", data);
  const publicUrl = options.publicUrl ? parseGatewayOrigin(options.publicUrl) : undefined;

  const running = await startGateway({
    packageRoot: PACKAGE_ROOT,
    dataDir,
    port,
    host,
    publicUrl,
    databaseUrl: process.env.DATABASE_URL || undefined,
    settings: Object.fromEntries(Object.keys(OperatorSettings.shape).map((name) => [name, process.env[name]])),
    signal,
    onProgress: (message) => console.error(message),
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!running) return;

  try {
    const key = await addOwner({ origin: running.url, token: running.adminToken, direct: true }, owner);
    console.log(`${applyStyle("green", "Dejabug is ready")} at ${running.url}, with its data in ${dataDir}`);
    if (key) console.log(howToConnect(publicUrl ?? running.url, key));
    const dataFlag = dataDir === DEFAULT_DATA_DIR ? "" : ` --data ${quoteForShell(dataDir)}`;
    const addUser = `${selfCommand()} admin add-user EMAIL [--team SLUG]${dataFlag}`;
    console.log(`\nFor another key:\n  ${addUser}\n\nCtrl-C stops it.`);

    if (signal.aborted) return;
    signal.addEventListener("abort", () => void running.stop());
    await running.done;
  } finally {
    await running.stop();
  }
}

function howToConnect(url: string, { email, api_key, password_url }: Owner): string {
  return `
1. Set a password for ${email}:
     ${password_url}
2. In a project, add Dejabug to your agents:
     ${selfCommand()} setup ${url}
   Or add ${url}/mcp to any MCP client, and sign in when it asks.

Without a browser, use this key as a client's Bearer token and for the relay. It is shown only now:
  export DEJABUG_API_BASE=${url} DEJABUG_API_KEY=${applyStyle("bold", api_key)}`;
}
