import { resolve } from "node:path";
import { originOf } from "../../client/account.ts";
import { addOwner, type NewKey } from "../../client/admin.ts";
import { DEFAULT_DATA_DIR } from "../../client/defaults.ts";
import { startGateway } from "../../host/gateway.ts";
import { PACKAGE_ROOT, quoted, selfCommand } from "../installation.ts";
import { stopSignal, styled } from "../terminal.ts";

interface Options {
  port: number;
  host: string;
  data: string;
  publicUrl?: string;
  owner: string;
}

export async function gateway({ port, host, data, owner, ...options }: Options): Promise<void> {
  const signal = stopSignal();
  // npm runs scripts in the package's folder, but a relative path means the one that the user is in.
  const dataDir = resolve((process.env.npm_lifecycle_event === "start" && process.env.INIT_CWD) || ".", data);
  const publicUrl = options.publicUrl ? originOf(options.publicUrl) : undefined;

  const running = await startGateway({
    packageRoot: PACKAGE_ROOT,
    dataDir,
    port,
    host,
    publicUrl,
    databaseUrl: process.env.DATABASE_URL || undefined,
    allowedOrigins: process.env.DEJABUG_ALLOWED_ORIGINS || undefined,
    signal,
    onProgress: (message) => console.error(message),
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!running) return;

  try {
    const key = await addOwner({ origin: running.url, token: running.adminToken, direct: true }, owner);
    console.log(`${styled("green", "Dejabug is ready")} at ${running.url}, with its data in ${dataDir}`);
    if (key) console.log(howToConnect(publicUrl ?? running.url, key));
    const dataFlag = dataDir === DEFAULT_DATA_DIR ? "" : ` --data ${quoted(dataDir)}`;
    console.log(
      `\nFor another key:\n  ${selfCommand()} admin add-user EMAIL [--team SLUG]${dataFlag}\n\nCtrl-C stops it.`,
    );

    if (signal.aborted) return;
    signal.addEventListener("abort", () => void running.stop());
    await running.done;
  } finally {
    await running.stop();
  }
}

function howToConnect(url: string, { email, api_key }: NewKey): string {
  return `
This is the key of ${email}. It is shown only now:
  export DEJABUG_API_KEY=${styled("bold", api_key)}

Connect any MCP client to ${url}/mcp with that key as its Bearer token. For example:
  claude mcp add --scope user --transport http dejabug ${url}/mcp --header "Authorization: Bearer $DEJABUG_API_KEY"
  codex mcp add dejabug --url ${url}/mcp --bearer-token-env-var DEJABUG_API_KEY

To let it read a project's source, run this in that project:
  DEJABUG_API_BASE=${url} ${selfCommand()} relay`;
}
