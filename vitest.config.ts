import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Most suites start real processes, and a first Postgres start is slow on a busy machine.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 40_000 } },
    maxWorkers: 2,
    projects: [
      { extends: true, test: { name: "parts", include: ["test/{core,client,db,host}/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "product",
          include: ["test/{gateway,relay,cli}/**/*.test.ts"],
          globalSetup: "test/support/shared-gateway.ts",
        },
      },
      {
        extends: true,
        test: {
          name: "accounts",
          include: ["test/accounts/*.test.ts"],
          globalSetup: "test/accounts/support/neighbours.ts",
        },
      },
      { extends: true, test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 600_000 } },
      ...["clients", "conformance"].map((name) => ({
        extends: true as const,
        test: {
          name,
          include: [`test/${name}/*.test.ts`],
          globalSetup: "test/support/loopback-gateway.ts",
          testTimeout: 180_000,
        },
      })),
    ],
  },
});
