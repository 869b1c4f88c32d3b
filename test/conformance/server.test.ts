import { describe, inject, test } from "vitest";
import { newUser } from "../support/users.ts";
import { expectConformance, runScenario } from "./checks.ts";
import { keyProxy } from "./key-proxy.ts";

/** Each scenario, with every revision that it applies to. */
const SCENARIOS = {
  "server-initialize": ["2025-06-18", "2025-11-25"],
  ping: ["2025-06-18", "2025-11-25"],
  "tools-list": ["2025-06-18", "2025-11-25", "2026-07-28"],
  "resources-list": ["2025-11-25", "2026-07-28"],
  "prompts-list": ["2025-11-25", "2026-07-28"],
  "dns-rebinding-protection": ["2025-11-25", "2026-07-28"],
  "http-header-validation": ["2026-07-28"],
  "server-stateless": ["2026-07-28"],
  caching: ["2026-07-28"],
};

const EXPECTED_FAILURES = {
  "server-stateless": {
    "sep-2575-server-rejects-undeclared-capability": "Needs the fixture tool test_missing_capability.",
    "sep-2575-missing-capability-http-400": "Needs the fixture tool test_missing_capability.",
    "sep-2575-http-server-no-independent-requests-on-stream": "Needs the fixture tool test_streaming_elicitation.",
    "sep-2575-server-no-log-without-loglevel": "Needs the fixture tool test_logging_tool.",
  },
};

describe.each(Object.keys(SCENARIOS))("%s", (scenario) => {
  test.for(SCENARIOS[scenario])("conforms to %s", async (revision, context) => {
    const { key } = await newUser();
    const url = `${await keyProxy(inject("gateway").url, key)}/mcp`;
    const checks = await runScenario(context, [
      "server",
      "--url",
      url,
      "--scenario",
      scenario,
      "--spec-version",
      revision,
    ]);
    expectConformance(checks, EXPECTED_FAILURES[scenario]);
  });
});
