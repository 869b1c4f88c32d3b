import { inject, test } from "vitest";
import { expectConformance, runScenario } from "./checks.ts";

test("the authorization server's metadata conforms", async (context) => {
  const issuer = inject("gateway").url;
  const scenario = "authorization-server-metadata-endpoint";
  expectConformance(await runScenario(context, ["authorization", "--url", issuer, "--scenario", scenario]));
});
