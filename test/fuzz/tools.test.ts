import { expect, test } from "vitest";
import { TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { journalUser } from "../journal/support.ts";
import { repository, trace } from "../support/projects.ts";
import { mutated } from "./mutate.ts";
import { callRaw, expectCause, expectDelivered, fuzz, post } from "./support.ts";

/** Arguments that do not go with the others, or that would make each case wait. */
const LEFT_OUT = ["projectRoot", "cursor", "attach", "urlRegex", "wait"];

/** A good value for each argument of a tool, from its own schema. */
function example(schema, name: string, known: object) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === "array") return [example(schema.items, name, known)];
  if (schema.type !== "object") return known[name] ?? { string: "total", integer: 1, boolean: true }[schema.type];
  const fields = Object.entries(schema.properties ?? {}).filter(([field]) => !LEFT_OUT.includes(field));
  return Object.fromEntries(fields.map(([field, inner]) => [field, example(inner, field, known)]));
}

test.each(TOOLS)("$name answers or refuses whatever it is sent", async ({ name, listing, toolset }) => {
  const dev = await journalUser();
  // Only tools that read get a relay, and it has no grant, so no generated port, page or command is acted on.
  const usesFiles = ["debug_error", "debug_investigate", "read_file"].includes(name);
  if (usesFiles) await dev.relay(repository());
  const project = "shop";
  const { debug_log_id } = await dev.debug(trace(), { project });
  const session = await dev.start({ stack_trace: trace(), project });
  await dev.call("save_search_preset", { name: "total", query: "amount" });
  const known = {
    ...{ project, debugLogId: debug_log_id, session_id: session, sessionId: session, offset: 0 },
    ...{ errorText: trace("sum"), error: trace(), error_message: trace(), stack_trace: trace(), query: "amount" },
    ...{ path: "main.mjs", filePath: "main.mjs", file: "main.mjs", files: "main.mjs", cwd: "." },
    ...{ url: "/", method: "GET", width: 800, height: 600 },
  };
  const good = example(listing.inputSchema, name, known);
  const cursor = "cursor" in listing.inputSchema.properties && { cursor: "" };

  const count = Object.keys(good).length * (toolset === "debugger" ? 1 : 4);
  await fuzz(mutated({ ...good, ...cursor }), count, (args) => callRaw(dev, name, args));
  expect((await dev.lookup(trace(), { project })).project).toBe(project);
});

test.each([
  ["initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "a", version: "1" } }],
  ["resources/read", { uri: "debug://status?project=shop" }],
  ["prompts/get", { name: "debug-all", arguments: {} }],
  ["tools/call", { name: "lookup_error", arguments: { errorText: "Error: x" }, _meta: { progressToken: 1 } }],
])("a damaged %s is answered or refused", async (method, params) => {
  const dev = await journalUser();
  await fuzz(mutated(params), 25, async (params) => {
    expectCause((await post(dev, "/mcp", { jsonrpc: "2.0", id: 1, method, params })).error);
  });
});

test("all that those calls stored reaches Postgres", expectDelivered);
