import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, inject } from "vitest";
import { runCli } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { scratch, write } from "../support/projects.ts";

/** A machine with a home and a config of its own. What it sends goes to the gateway by way of `sent`. */
export async function machine(user: { key: string } | undefined, settings: object | ((origin: string) => object) = {}) {
  const sent: { path: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    sent.push({ path: request.url, body });
    const headers = { Authorization: request.headers.authorization ?? "", "Content-Type": "application/json" };
    const answer = await fetch(inject("gateway").url + request.url, {
      method: request.method,
      headers,
      body: body || undefined,
    });
    response.writeHead(answer.status).end(await answer.text());
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const config = {
    api_base: origin,
    api_key: user?.key,
    ...(typeof settings === "function" ? settings(origin) : settings),
  };
  const home = write(scratch(), { ".dejabug/config.json": JSON.stringify(config) });
  const env = { CI: "", HOME: home, DEJABUG_CONFIG_PATH: join(home, ".dejabug/config.json") };

  /** What the model and the user are told, and what `--verbose` says of it. */
  async function hook(event: object | string, more = {}) {
    const stdin = typeof event === "string" ? event : JSON.stringify(event);
    const { code, stdout, stderr } = await runCli(["hook", "--verbose"], { env: { ...env, ...more }, stdin });
    expect(code, stderr).toBe(0);
    const { hookSpecificOutput: output, systemMessage } = stdout ? JSON.parse(stdout) : {};
    if (output) expect(output.hookEventName).toBe(JSON.parse(stdin).hook_event_name);
    return { context: output?.additionalContext, told: systemMessage, why: stderr };
  }

  return {
    home,
    env,
    sent,
    hook,
    dejabug: (cwd: string, args: string[], stdin = "") => runCli(args, { cwd, env, stdin }),
  };
}

export const silent = (why: string) => ({ context: undefined, why: expect.stringContaining(why) });
