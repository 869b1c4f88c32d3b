import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { z } from "zod";
import { Failure } from "../../core/failure.ts";
import { decodeText } from "../../core/text/decode.ts";
import { writePrivateFile } from "../folder/durable.ts";
import type { Layout } from "../folder/layout.ts";
import type { Program } from "../process/child.ts";
import { CONTROL_FD } from "../process/watchdog.ts";
import { SOCKET, STORAGE, workerdConfig } from "./config.ts";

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
