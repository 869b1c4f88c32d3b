import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { QUIET } from "../../scripts/deploy/wrangler.ts";
import { startBridge } from "../../src/host/database/bridge.ts";
import { openServer } from "../../src/host/database/server.ts";
import { getAddress } from "../../src/host/port.ts";
import { REPOSITORY } from "../support/cli.ts";
import { freePort } from "../support/free-port.ts";

/**
 * Stands in for Cloudflare's API, as far as wrangler's `deploy` and `secret list` use it. It serves each upload under
 * `wrangler dev`, with the bindings that it was sent, and a bridge for Neon that connects as the login that it was sent.
 */
export async function cloudflareStandIn() {
  const home = mkdtempSync(join(tmpdir(), "dejabug-cloudflare-"));
  const [port, neonPort] = [await freePort(), await freePort()];
  const state = {
    requests: [],
    uploads: [],
    bindings: {},
    refuses: undefined as RegExp | undefined,
    reachesNeon: true,
  };
  const env = { ...QUIET, PATH: process.env.PATH, HOME: home, NO_COLOR: "1", CI: "true" };
  let stopWorker = async () => {};

  async function serve() {
    await stopWorker();
    const backend = openServer(state.bindings.DATABASE_URL);
    const password = state.reachesNeon ? new URL(state.bindings.DATABASE_URL).password : "another";
    const bridge = await startBridge(backend, password, neonPort);
    const file = join(home, "bindings.env");
    const lines = Object.entries(state.bindings).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(file, lines.join(""));
    const args = ["dev", "--ip", "127.0.0.1", "--port", `${port}`, "--env-file", file, "--persist-to", home];
    const dev = spawn("wrangler", args, {
      cwd: REPOSITORY,
      env,
      detached: true,
      stdio: ["ignore", "ignore", "inherit"],
    });
    const ended = once(dev, "close");
    stopWorker = async () => {
      process.kill(-dev.pid, "SIGKILL");
      await ended;
      bridge.close();
      await backend.close();
    };
  }

  async function upload(request) {
    const form = await new Response(await buffer(request), { headers: request.headers }).formData();
    const metadata = JSON.parse(form.get("metadata"));
    state.uploads.push({ ...metadata, code: await form.get(metadata.main_module).text() });
    const texts = metadata.bindings.filter(({ text }) => text !== undefined).map(({ name, text }) => [name, text]);
    const kept = metadata.keep_bindings?.includes("secret_text") ? state.bindings : {};
    state.bindings = { ...kept, ...Object.fromEntries(texts) };
    await serve();
    const id = "0".repeat(32);
    return { id, deployment_id: id, startup_time_ms: 1, resources: { script: { etag: id } }, metadata: {} };
  }

  /** Undefined for what does not exist. */
  function answer(call: string, request) {
    if (/^(PUT .*\/scripts\/dejabug|POST .*\/versions)$/.test(call)) return upload(request);
    if (call.endsWith("/workers/subdomain")) return { subdomain: "example" };
    if (call.endsWith("/subdomain")) return { enabled: true, previews_enabled: false };
    const script = { id: "dejabug", tag: "tag", migration_tag: "v1", last_deployed_from: "wrangler" };
    if (call.endsWith("/workers/scripts")) return state.uploads.length > 0 ? [script] : [];
    if (state.uploads.length === 0) return undefined;
    if (call.endsWith("/secrets")) return Object.keys(state.bindings).map((name) => ({ name, type: "secret_text" }));
    if (call.endsWith("/deployments")) return { deployments: [] };
    return { default_environment: { environment: "production", script }, subdomain: { enabled: true } };
  }

  const server = createServer(async (request, response) => {
    const call = `${request.method} ${request.url.split("?")[0]}`;
    state.requests.push(call);
    const refused = state.refuses?.test(call);
    const result = refused ? undefined : await answer(call, request);
    const [status, code] = refused ? [400, 10013] : [404, 10007];
    const errors = result ? [] : [{ code, message: "The stand-in says no." }];
    response.writeHead(result ? 200 : status, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: Boolean(result), result, errors, messages: [] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return Object.assign(state, {
    origin: `http://127.0.0.1:${port}`,
    env: {
      ...env,
      CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${getAddress(server).port}/client/v4`,
      CLOUDFLARE_API_TOKEN: "stand-in",
      CLOUDFLARE_ACCOUNT_ID: "0".repeat(32),
      DATABASE_HTTP_ENDPOINT: `http://127.0.0.1:${neonPort}/sql`,
    },
    async remove() {
      await stopWorker();
      server.close();
      rmSync(home, { recursive: true, force: true });
    },
  });
}
