// One plain use of each tool, through the stdio bridge and its relay. The other suites go deeper.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { machine } from "../bridge/support.ts";
import { agentFor, html, site } from "../runtime/pages.ts";
import { failureOf, repository, SHOP, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const command = "node main.mjs";
const FIXED_CART = String(SHOP["src/cart.mjs"]).replace("order.coupon.amount", "(order.coupon?.amount ?? 0)");
const covered: string[] = [];

/** A test that must call exactly these tools. `use` checks that an answer holds `expected`, and returns it. */
function scenario(title: string, tools: string, files: object, run: (use, root: string) => Promise<void>) {
  covered.push(...tools.split(" "));
  test(title, { timeout: 120_000 }, async () => {
    const root = repository({ files });
    const agent = await machine((await newUser()).key).agent(root, { args: ["mcp", "--allow-all"] });
    const called = new Set<string>();
    const use = async (tool: string, args: object, expected: object) => {
      called.add(tool);
      const answer = await agent.call(tool, args);
      expect(answer, tool).toMatchObject(expected);
      return answer;
    };
    await run(use, root);
    expect([...called].sort()).toEqual(tools.split(" ").sort());
  });
}

const has = (part: string) => expect.stringContaining(part);

scenario(
  "a crash is diagnosed, traced, fixed, proved and remembered",
  "lookup_error debug_error read_file debug_trace debug_bisect debug_probe debug_verify report_outcome debug_recall debug_patterns debug_setup",
  SHOP,
  async (use, root) => {
    const errorText = failureOf(root);
    await use("debug_setup", {}, { grants: { all: true } });
    await use("lookup_error", { errorText }, { state: "unseen" });
    const { debug_log_id } = await use(
      "debug_error",
      { errorText },
      { local_files_read: expect.arrayContaining(["src/cart.mjs"]) },
    );
    await use("read_file", { path: "src/cart.mjs" }, { content: has("order.coupon") });
    const { suspects } = await use("debug_trace", { command }, { exit_code: 1 });
    expect(suspects[0]).toMatchObject({ file: "src/cart.mjs", function: "total" });
    await use(
      "debug_probe",
      { command, probes: [{ file: "src/cart.mjs", line: 2 }] },
      { probes: [{ hits: [{ locals: { order: "{sum: 5}" } }] }] },
    );
    await use("debug_bisect", { command }, { verdict: "preexisting" });
    await use("debug_verify", { command }, { verdict: "still_failing" });
    write(root, { "src/cart.mjs": FIXED_CART });
    await use("debug_verify", { command }, { verdict: "verified" });
    await use(
      "report_outcome",
      { debugLogId: debug_log_id, result: "worked_modified", finalFix: "Allow no coupon." },
      { recorded: true },
    );
    await use("lookup_error", { errorText }, { state: "confirmed" });
    await use("debug_recall", { query: "reading amount" }, { matches: [{ fix: { diff: has("coupon?.amount") } }] });
    await use("debug_patterns", {}, { telemetry: { errors: 1 } });
  },
);

const LOOP = `function double(n) {
  return n * 2;
}
let turn = 0;
setInterval(() => {
  const twice = double(++turn);
  globalThis.last = twice;
}, 10);
`;

scenario(
  "a program is stepped through",
  "reset set_breakpoint set_pause_on_exceptions resume step_into get_variables step_out step_over evaluate remove_breakpoint continue pause wait_for_pause stop",
  { "main.mjs": LOOP },
  async (use) => {
    await use("reset", { target: { command } }, { reason: "entry", line: 4 });
    const { breakpoint_id: breakpointId } = await use(
      "set_breakpoint",
      { file: "main.mjs", line: 6 },
      { at: "main.mjs:6" },
    );
    await use("set_pause_on_exceptions", { state: "uncaught" }, { state: "uncaught" });
    await use("resume", {}, { reason: "breakpoint", line: 6 });
    await use("step_into", {}, { line: 2 });
    await use("get_variables", {}, { variables: { n: "1" } });
    await use("step_out", {}, { line: 7, locals: { twice: "2" } });
    await use("step_over", {}, { line: 8 });
    await use("evaluate", { expression: "double(21)" }, { value: "42" });
    await use("continue", {}, { state: "running" });
    await use("wait_for_pause", {}, { line: 6, locals: { turn: "1" } });
    await use("remove_breakpoint", { breakpointId }, { breakpoints: [] });
    await use("continue", {}, { state: "running" });
    await use("pause", {}, { state: "paused" });
    await use("stop", {}, { state: "exited" });
  },
);

scenario(
  "a log line is added, read and removed",
  "debug_investigate debug_instrument debug_capture debug_cleanup debug_session",
  SHOP,
  async (use, root) => {
    const { sessionId } = await use("debug_investigate", { error: failureOf(root) }, { error: { type: "TypeError" } });
    await use(
      "debug_instrument",
      { filePath: "src/cart.mjs", lineNumber: 2, expression: "order.sum" },
      { markerTag: "DBG_001" },
    );
    await use("debug_capture", { command }, { tagged: [{ output: [has("order.sum = 5")] }] });
    await use("debug_session", { sessionId }, { sessionId });
    await use("debug_cleanup", {}, { project: "shop" });
    expect(readFileSync(join(root, "src/cart.mjs"), "utf8")).toBe(SHOP["src/cart.mjs"]);
  },
);

scenario(
  "a session is written, searched, exported, deleted and imported",
  "start_debug_session record_command add_fix update_session close_session get_session get_session_context list_sessions search_sessions find_similar_errors save_search_preset list_search_presets remove_search_preset get_stats get_diagnostics export_sessions delete_session import_sessions",
  SHOP,
  async (use) => {
    const error_message = "Error: connect ECONNREFUSED to the invoice queue";
    const { session_id } = await use(
      "start_debug_session",
      { title: "Queue is down", error_message },
      { success: true },
    );
    await use("record_command", { session_id, command: "docker ps", exit_code: 0 }, { success: true });
    await use("add_fix", { session_id, description: "Start the broker", worked: true }, { resolved: true });
    await use("update_session", { session_id, tags: ["queue"] }, { session: { tags: ["queue"] } });
    await use("close_session", { session_id, status: "resolved" }, { session: { status: "resolved" } });
    await use("get_session", { session_id }, { commands: [{ command: "docker ps" }] });
    await use("get_session_context", { session_id }, { working_fix: { description: "Start the broker" } });
    await use("list_sessions", {}, { sessions: [{ id: session_id }] });
    await use("save_search_preset", { name: "queues", query: "invoice" }, { success: true });
    await use("list_search_presets", {}, { presets: [{ name: "queues" }] });
    await use("search_sessions", { preset: "queues" }, { results: [{ id: session_id }] });
    await use("remove_search_preset", { name: "queues" }, { deleted: true });
    await use("find_similar_errors", { error_message }, { results: [{ session: { id: session_id } }] });
    await use("get_stats", {}, { total: 1, resolved: 1 });
    await use("get_diagnostics", {}, { app: { name: "dejabug" } });
    const payload = await use("export_sessions", {}, { sessions: [{ id: session_id }] });
    await use("delete_session", { session_id, confirm: true }, { success: true });
    await use("import_sessions", { payload }, { imported: { sessions: 1, fixes: 1, commands: 1 } });
  },
);

const BROWSER_TOOLS = ["debug_visual", "debug_perf"];

test("a page is inspected and measured", async (context) => {
  const { origin: url } = await site((_, response) => response.end(html("<h1>Winter sale</h1>")));
  const { user } = await agentFor(context, repository(), [url]);
  expect(JSON.stringify(await user.call("debug_visual", { action: "inspect", url }))).toContain("Winter sale");
  expect(await user.call("debug_perf", { url })).toMatchObject({ method: "browser", CLS: 0 });
});

test("these are all the tools", () => {
  expect([...covered, ...BROWSER_TOOLS].sort()).toEqual(TOOLS.map(({ name }) => name).sort());
});
