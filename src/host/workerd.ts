import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "smol-toml";
import { z } from "zod";
import { Failure } from "../core/failure.ts";
import { decodeText } from "../core/text/decode.ts";
import type { Layout } from "./folder/data-folder.ts";
import { writePrivateFile } from "./folder/durable.ts";
import { CONTROL_FD, type Program } from "./process/child.ts";

const DEADLINE_MS = 30_000;
const PROBE_MS = 5000;
const RETRY_MS = 50;

const refusalSchema = z.object({ error: z.object({ message: z.string() }) });

const wranglerSchema = z.object({
  main: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()).default([]),
  vars: z.record(z.string(), z.string()).default({}),
  durable_objects: z.object({ bindings: z.array(z.object({ name: z.string(), class_name: z.string() })) }),
});

/** The names by which the command line supplies the address and the storage folder. */
const SOCKET = "http";
const STORAGE = "objects";

interface WorkerdOptions {
  binary: string;
  packageRoot: string;
  layout: Layout;
  address: string;
  /** The Worker's text bindings. Those without a value are left out. */
  bindings: Record<string, string | undefined>;
}

/** Writes workerd's config into the data folder, and says how to run it. */
export function prepareWorkerd({ binary, packageRoot, layout, address, bindings }: WorkerdOptions): Program {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(bindings)) if (value) env[name] = value;

  const wranglerToml = readFileSync(join(packageRoot, "wrangler.toml"), "utf8");
  writePrivateFile(layout.workerdConfig, workerdConfig(wranglerToml, Object.keys(env), extraCertificates()));
  mkdirSync(layout.objects, { recursive: true, mode: 0o700 });

  return {
    name: "workerd",
    file: binary,
    args: [
      "serve",
      layout.workerdConfig,
      `--import-path=${packageRoot}`,
      `--socket-addr=${SOCKET}=${address}`,
      `--directory-path=${STORAGE}=${layout.objects}`,
      `--control-fd=${CONTROL_FD}`,
    ],
    env,
    askToStop: (child) => child.kill("SIGTERM"),
    // workerd waits for open connections, and a relay never closes its own. Acknowledged writes are on disk already.
    graceMs: 1500,
  };
}

/** The Worker trusts the same private authorities as Node does. Node itself warns of a file that it cannot read. */
function extraCertificates(): string[] {
  const path = process.env.NODE_EXTRA_CA_CERTS;
  if (!path || !existsSync(path)) return [];
  return decodeText(readFileSync(path)).match(/-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g) ?? [];
}

/** The package's entry point resolves the platform's binary by itself, whether or not its install script ran. */
export function findWorkerd(): string {
  try {
    return z.object({ default: z.string() }).parse(createRequire(import.meta.url)("workerd")).default;
  } catch (error) {
    const missing = `No workerd binary is installed for ${process.platform} ${process.arch}`;
    throw new Failure("unsupported", `${missing}: reinstall Dejabug with its optional dependencies.`, { cause: error });
  }
}

/**
 * Translates wrangler.toml to workerd's Cap'n Proto config. It holds no secret and no path: each of `variables` is
 * read from the environment, and the bundle is found on the import path. `certificates` are further authorities to trust.
 */
function workerdConfig(wranglerToml: string, variables: string[], certificates: string[]): string {
  const wrangler = wranglerSchema.parse(parse(wranglerToml));
  const objects = wrangler.durable_objects.bindings;
  const bindings = [
    ...objects.map(({ name, class_name }) => `(name = ${text(name)}, durableObjectNamespace = ${text(class_name)})`),
    `(name = "PRIVATE_NETWORK", service = "private-network")`,
    ...variables.map((name) => `(name = ${text(name)}, fromEnvironment = ${text(name)})`),
    ...Object.entries(wrangler.vars)
      .filter(([name]) => !variables.includes(name))
      .map(([name, value]) => `(name = ${text(name)}, text = ${text(value)})`),
  ];
  const namespaces = objects.map(
    ({ class_name: name }) => `(className = ${text(name)}, uniqueKey = ${text(uniqueKey(name))}, enableSql = true)`,
  );
  const tls = `(trustBrowserCas = true, trustedCertificates = [${certificates.map(text).join(", ")}])`;

  return `# Written from wrangler.toml at every start.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  sockets = [(name = "${SOCKET}", http = (), service = "worker")],
  services = [
    (name = "worker", worker = .worker),
    (name = "${STORAGE}", disk = (writable = true)),
    (name = "internet", network = (allow = ["public"], tlsOptions = ${tls})),
    (name = "private-network", network = (allow = ["public", "private"], tlsOptions = ${tls})),
  ],
);

const worker :Workerd.Worker = (
  modules = [(name = "worker.js", esModule = embed ${text(`/${wrangler.main}`)})],
  compatibilityDate = ${text(wrangler.compatibility_date)},
  compatibilityFlags = ${list(wrangler.compatibility_flags.map(text))},
  bindings = ${list(bindings)},
  durableObjectNamespaces = ${list(namespaces)},
  durableObjectStorage = (localDisk = "${STORAGE}"),
);
`;
}

/** Names a class's folder and seeds its object ids, so changing it would orphan everything stored. */
function uniqueKey(className: string): string {
  return `dejabug-${className}`;
}

function text(value: string): string {
  return JSON.stringify(value);
}

function list(items: string[]): string {
  return `[\n${items.map((item) => `    ${item},\n`).join("")}  ]`;
}

/** The database is up by now, so the Worker's first answer is final. It is how a bad setting shows. */
export async function waitUntilHealthy(url: string, logPath: string, signal: AbortSignal): Promise<void> {
  const response = await firstAnswer(`${url}/health`, signal);
  const body = await json(response).catch(() => undefined);
  if (response.statusCode === 200) return;
  const reason = refusalSchema.safeParse(body).data?.error.message;
  const fallback = `The Worker answered /health with ${response.statusCode}: see ${logPath}.`;
  throw new Failure("unavailable", reason ?? fallback);
}

async function firstAnswer(url: string, signal: AbortSignal): Promise<IncomingMessage> {
  const deadline = Date.now() + DEADLINE_MS;
  while (Date.now() < deadline) {
    const response = await probe(url, signal);
    if (response) return response;
    await sleep(RETRY_MS, undefined, { signal });
  }
  throw new Failure("timeout", `workerd is running, but ${url} does not answer: check --host and the firewall.`);
}

/** Not fetch, which refuses ports such as 6000 and 10080. */
function probe(url: string, signal: AbortSignal): Promise<IncomingMessage | undefined> {
  return new Promise((resolve) => {
    const request = get(url, { agent: false, timeout: PROBE_MS, signal }, resolve);
    request.on("timeout", () => request.destroy()).on("error", () => resolve(undefined));
  });
}
