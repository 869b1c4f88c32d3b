import { parse } from "smol-toml";
import { z } from "zod";

const wranglerSchema = z.object({
  main: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()).default([]),
  vars: z.record(z.string(), z.string()).default({}),
  durable_objects: z.object({ bindings: z.array(z.object({ name: z.string(), class_name: z.string() })) }),
});

/** The names by which the command line supplies the address and the storage folder. */
export const SOCKET = "http";
export const STORAGE = "objects";

/**
 * Translates wrangler.toml to workerd's Cap'n Proto config. It holds no secret and no path: each of `variables` is
 * read from the environment, and the bundle is found on the import path. `certificates` are further authorities to trust.
 */
export function workerdConfig(wranglerToml: string, variables: string[], certificates: string[]): string {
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
    ({ class_name }) =>
      `(className = ${text(class_name)}, uniqueKey = ${text(uniqueKey(class_name))}, enableSql = true)`,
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
