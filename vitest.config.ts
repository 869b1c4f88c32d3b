import { defineConfig } from "vitest/config";
import { PAGE_SCRIPT, pageScriptModule } from "./scripts/build/page-script.mjs";

/** These start, kill and restart gateways of their own, which takes too long for `npm test`. */
const LIFECYCLE = ["test/host/{gateway,launcher}.test.ts", "test/gateway/durability.test.ts", "test/cli/start.test.ts"];

// Node 20 reads this file at every start, which then takes 100 ms and not 30, and tests start thousands of processes.
// The few that reach a package registry get it back from REGISTRY_ENV.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.REGISTRY_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_EXTRA_CA_CERTS;

const project = (name: string, folders: string, settings = {}) => ({
  extends: true as const,
  test: { name, include: [`test/${folders}/**/*.test.ts`], exclude: [...LIFECYCLE, "**/node_modules/**"], ...settings },
});
const withOtherPrograms = { globalSetup: "test/support/loopback-gateway.ts", testTimeout: 180_000 };

/** As the build does. */
const pythonAsText = {
  name: "python-as-text",
  transform: (text: string, id: string) => (id.endsWith(".py") ? `export default ${JSON.stringify(text)};` : undefined),
};
const pageScript = {
  name: "page-script",
  resolveId: (id: string) => (id === PAGE_SCRIPT ? `\0${id}` : undefined),
  load: (id: string) => (id === `\0${PAGE_SCRIPT}` ? pageScriptModule() : undefined),
};
/** Lets Node load a Durable Object's module, for the constants that docs/limits.md is written from. */
const workersModule = {
  name: "workers-module",
  resolveId: (id: string) => (id === "cloudflare:workers" ? "\0workers" : undefined),
  load: (id: string) => (id === "\0workers" ? "export class DurableObject {}" : undefined),
};

export default defineConfig({
  plugins: [pythonAsText, pageScript, workersModule],
  oxc: { jsx: { importSource: "hono/jsx" } },
  test: {
    // Most suites start real processes, and a first Postgres start is slow on a busy machine.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 40_000 } },
    maxWorkers: 2,
    projects: [
      project("parts", "{core,analysis,client,db,host}"),
      project("product", "{gateway,relay,cli}", { globalSetup: "test/support/shared-gateway.ts" }),
      project("accounts", "accounts", { globalSetup: "test/accounts/support/neighbours.ts" }),
      project("diagnosis", "diagnosis", {
        globalSetup: "test/support/shared-gateway.ts",
        testTimeout: 180_000,
        maxConcurrency: 2,
      }),
      project("proof", "{proof,bisect,ci}", { globalSetup: "test/support/shared-gateway.ts", testTimeout: 120_000 }),
      project("trace", "trace", { globalSetup: "test/support/shared-gateway.ts", maxConcurrency: 2 }),
      project("setup", "{setup,hook,bridge}", { globalSetup: "test/support/loopback-gateway.ts" }),
      project("journal", "journal", { globalSetup: "test/support/shared-gateway.ts", testTimeout: 120_000 }),
      project("runtime", "runtime", { globalSetup: "test/support/shared-gateway.ts", testTimeout: 180_000 }),
      project("dashboard", "dashboard", { globalSetup: "test/support/loopback-gateway.ts", testTimeout: 180_000 }),
      // One file at a time, because a test changes a role, and roles belong to the whole Postgres server.
      project("deploy", "deploy", { testTimeout: 400_000, fileParallelism: false }),
      project("stress", "stress", { testTimeout: 180_000 }),
      project("fuzz", "fuzz", { globalSetup: "test/fuzz/gateway.ts", testTimeout: 600_000 }),
      project("limits", "limits", { globalSetup: "test/support/loopback-gateway.ts", testTimeout: 180_000 }),
      project("adapters", "adapters"),
      project("debugger", "debugger", { globalSetup: "test/support/shared-gateway.ts" }),
      { extends: true, test: { name: "lifecycle", include: LIFECYCLE } },
      project("package", "package", { testTimeout: 600_000 }),
      project("clients", "clients", withOtherPrograms),
      project("conformance", "conformance", withOtherPrograms),
    ],
  },
});
