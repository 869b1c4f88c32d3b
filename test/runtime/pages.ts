import { spawn } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { PNG } from "pngjs";
import { expect, onTestFinished, type TestContext } from "vitest";
import { findBrowser } from "../../src/relay/browser/find.ts";
import { CLEAN_ENV, watch } from "../support/cli.ts";
import { listen } from "../support/listen.ts";
import { needs } from "../support/programs.ts";
import { scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { webProject, webTools } from "./web-tools.ts";

export const html = (body: string) =>
  `<!doctype html><html><head><meta charset="utf-8"><title>Shop</title><style>body{margin:0;font:16px sans-serif}</style></head><body>${body}</body></html>`;

/** A project that Vite is serving. */
export async function viteSite(context: TestContext, files: Record<string, string>) {
  const root = webProject(context, files);
  const args = [join(webTools(context), "vite/bin/vite.js"), "--host", "127.0.0.1", "--port", "0"];
  const vite = watch(spawn(process.execPath, args, { cwd: root, env: { ...CLEAN_ENV, NO_COLOR: "1" } }));
  onTestFinished(() => void vite.child.kill("SIGKILL"));
  await vite.said("Local:");
  return { root, origin: /http:\/\/127\.0\.0\.1:\d+/.exec(vite.printed.stdout)[0] };
}

/** A server that notes each request. */
export async function site(answer = (_request, response) => response.end("elsewhere")) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, agent: request.headers["user-agent"] });
    response.setHeader("content-type", "text/html");
    answer(request, response);
  });
  server.on("connect", (request, socket) => {
    requests.push({ url: request.url });
    socket.destroy();
  });
  return { origin: `http://127.0.0.1:${await listen(server)}`, requests };
}

/** A developer's settings. Their browser notes each start, and can reach nothing beyond this machine. */
export async function laptop(context: TestContext, { lighthouse = false } = {}) {
  needs(context, "Chrome", [findBrowser() ?? "chromium", "--version"]);
  const home = scratch();
  const internet = await site((_, response) => response.writeHead(502).end());
  const script = `#!/bin/sh\necho "$$ $*" >> ${home}/starts\nexec "${findBrowser()}" --proxy-server=${internet.origin} "$@"\n`;
  write(home, { chrome: script, starts: "" });
  chmodSync(join(home, "chrome"), 0o755);
  const installLighthouse = () => {
    mkdirSync(join(home, "tools"));
    symlinkSync(webTools(context), join(home, "tools/node_modules"));
  };
  if (lighthouse) installLighthouse();
  const env = {
    DEJABUG_CONFIG_PATH: join(home, "config.json"),
    CHROME_PATH: join(home, "chrome"),
    // Without any Lighthouse that is installed beside Node.
    PATH: process.env.PATH.split(delimiter)
      .filter((folder) => folder !== dirname(process.execPath) || folder === "/usr/bin")
      .join(delimiter),
  };
  const starts = () =>
    [...readFileSync(join(home, "starts"), "utf8").matchAll(/^(\d+) .*--user-data-dir=(\S+)(.*)/gm)].map(
      ([, pid, profile, flags]) => ({ pid: Number(pid), profile, flags }),
    );
  return { home, env, starts, internet, installLighthouse };
}

/** An agent whose relay may open these origins. */
export async function agentFor(context: TestContext, root: string, origins: string[], settings = {}) {
  const machine = await laptop(context, settings);
  const user = await newUser({ path: "/mcp/all" });
  const flags = origins.flatMap((origin) => ["--allow-origin", origin]);
  const relay = await user.relay(root, machine.env, flags);

  async function finish(name: string, args: object) {
    const result = await user.send(name, args);
    expect(result.isError, result.content[0].text).toBeFalsy();
    if (result.structuredContent.status === "pending") return finish(name, args);
    return { ...result.structuredContent, text: result.content[0].text, images: result.content.slice(1) };
  }
  return {
    ...machine,
    user,
    relay,
    finish,
    see: (action: string, args = {}) => finish("debug_visual", { action, ...args }),
    measure: (args = {}) => finish("debug_perf", args),
  };
}

export function pictureOf({ data }: { data: string }) {
  const { width, height, data: bytes } = PNG.sync.read(Buffer.from(data, "base64"));
  const at = (x: number, y: number) => `#${bytes.toString("hex", (y * width + x) * 4, (y * width + x) * 4 + 3)}`;
  return { width, height, at };
}
