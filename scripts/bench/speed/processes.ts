import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { parse, stringify } from "smol-toml";
import { getLayout } from "../../../src/host/folder/data-folder.ts";
import { findWorkerd, prepareWorkerd } from "../../../src/host/workerd.ts";
import { REPOSITORY } from "../../../test/support/cli.ts";

export interface Server {
  url: string;
  pid: number;
  stop(): Promise<unknown>;
}

/** A package like the product's, with one of ./workers as its Worker. */
export async function packageOf(worker: string, folder: string, changes: object = {}): Promise<string> {
  const root = join(folder, worker);
  mkdirSync(root);
  await build({
    entryPoints: [join(REPOSITORY, `scripts/bench/speed/workers/${worker}.ts`)],
    outfile: join(root, "worker.js"),
    bundle: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
    logLevel: "error",
  });
  const wrangler = parse(readFileSync(join(REPOSITORY, "wrangler.toml"), "utf8"));
  writeFileSync(join(root, "wrangler.toml"), stringify({ ...wrangler, main: "worker.js", ...changes }));
  return root;
}

/** workerd alone, with no database. It has evaluated the bundle by the time that it listens. */
export async function startWorkerd(packageRoot: string, dataDir: string): Promise<Server> {
  mkdirSync(dataDir, { recursive: true });
  const options = { binary: findWorkerd(), packageRoot, layout: getLayout(dataDir), address: "127.0.0.1:0" };
  const { file, args } = prepareWorkerd({ ...options, bindings: {} });
  const child = spawn(file, args, { env: {}, stdio: ["ignore", "ignore", "inherit", "pipe"] });
  const ended = once(child, "exit");
  const [said] = await Promise.race([once(child.stdio[3] ?? child, "data"), ended]);
  const port = /"port":\s*(\d+)/.exec(String(said))?.[1];
  if (!port || !child.pid) throw new Error(`workerd did not start on ${packageRoot}.`);
  const stop = (): Promise<unknown> => {
    child.kill("SIGKILL");
    return ended;
  };
  return { url: `http://127.0.0.1:${port}`, pid: child.pid, stop };
}

/** The main thread's, which runs every request. NaN where there is no /proc. */
export function cpuMs(pid: number): number {
  return numberIn(`/proc/${pid}/schedstat`, /^(\d+)/) / 1e6;
}

export function residentMb(pid: number): number {
  return numberIn(`/proc/${pid}/status`, /VmRSS:\s*(\d+)/) / 1024;
}

function numberIn(path: string, pattern: RegExp): number {
  return existsSync(path) ? Number(pattern.exec(readFileSync(path, "utf8"))?.[1]) : Number.NaN;
}
