import { expect, test } from "vitest";
import { commandReference } from "../../scripts/docs/commands.ts";
import { limitReference } from "../../scripts/docs/limits.ts";
import { toolReference } from "../../scripts/docs/tools.ts";
import { buildProgram } from "../../src/cli/program/index.ts";
import { INSTRUCTIONS } from "../../src/gateway/mcp/server.ts";
import { ENDPOINTS, TOOLS } from "../../src/gateway/mcp/tools/registry.ts";

test.each([
  ["/mcp/core", 2_800],
  ["/mcp", 7_000],
  ["/mcp/all", 11_500],
])("the list on %s costs at most %i tokens", (path, tokens) => {
  const listings = ENDPOINTS.find((endpoint) => endpoint.path === path)?.tools.map(({ listing }) => listing);
  expect(JSON.stringify(listings).length / 4).toBeLessThanOrEqual(tokens);
});

test.each(TOOLS)("$name has a schema that every client can read", ({ listing: { inputSchema } }) => {
  expect(JSON.stringify(inputSchema)).not.toMatch(/"\$ref"|"anyOf"|"oneOf"|"type":\[/);
  for (const [name, property] of Object.entries(inputSchema.properties)) {
    expect(property.type, name).toBeTruthy();
    if (property.type === "array") expect(property.items, name).toBeDefined();
  }
});

test("the bridge's offline catalogue is what the registry says (`npm run docs` rewrites it)", async () => {
  const catalogue = {
    instructions: INSTRUCTIONS,
    endpoints: Object.fromEntries(ENDPOINTS.map(({ path, tools }) => [path, tools.map(({ name }) => name)])),
    tools: TOOLS.map(({ listing, toolset }) => ({ toolset, listing })),
  };
  await expect(`${JSON.stringify(catalogue, null, 1)}\n`).toMatchFileSnapshot("../../src/cli/bridge/catalogue.json");
});

test("docs/tools.md is what the registry says (`npm run docs` rewrites it)", async () => {
  await expect(toolReference(TOOLS, ENDPOINTS)).toMatchFileSnapshot("../../docs/tools.md");
});

test("docs/commands.md is what the command line's help says (`npm run docs` rewrites it)", async () => {
  await expect(commandReference(buildProgram())).toMatchFileSnapshot("../../docs/commands.md");
});

test("docs/limits.md has the source's figures (`npm run docs` rewrites it)", async () => {
  await expect(limitReference(TOOLS)).toMatchFileSnapshot("../../docs/limits.md");
});
