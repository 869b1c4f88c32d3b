import { randomBytes } from "node:crypto";
import { expect, inject, test } from "vitest";
import { changeLimits } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { runCli } from "../support/cli.ts";
import { scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const { url, dataDir } = inject("gateway");
const operator = { origin: url, token: (await readInstance(dataDir)).adminToken, direct: true };

const limit = async (workspace: string, storage?: string) =>
  (await changeLimits(operator, workspace, { storage })).storage;
const output = () => randomBytes(20_000).toString("hex").replace(/..../g, "$& ");
const FULL = { code: "limit_reached", retryable: false, message: expect.stringContaining("storage limit of") };

test("a workspace fills up to its limit, and deleting makes room at once", async () => {
  const dev = await newUser({ path: "/mcp/all" });
  expect(await limit(dev.email)).toEqual({ limit: "2GB", is_default: true, used_bytes: 0, other_teams_bytes: 0 });
  await limit(dev.email, "200KB");
  const { session_id } = await dev.call("start_debug_session", { title: "Large" });
  const record = () => ({ session_id, command: "make", output: output() });
  for (let n = 0; n < 4; n++) await dev.call("record_command", record());

  const refusal = await dev.fail("record_command", record());
  expect(refusal).toEqual(FULL);
  expect(refusal.message).toMatch(/200 KB\. Delete .* --storage/);
  expect((await limit(dev.email)).used_bytes).toBeGreaterThan(200_000);

  await dev.call("delete_session", { session_id, confirm: true });
  await dev.debug(trace());
  expect((await limit(dev.email)).used_bytes).toBeLessThan(10_000);
});

test("at the limit every way of storing is refused, and reading and deleting go on", async () => {
  const team = unique("team");
  const dev = await newUser({ team, path: "/mcp/all" });
  await dev.teach(trace(), "Check for a coupon.");
  const { debug_log_id: debugLogId } = await dev.debug(trace("other"));
  const { session_id } = await dev.call("start_debug_session", { title: "Coupons" });
  const exported = await dev.call("export_sessions", {});
  const { used_bytes } = await limit(team, "1KB");

  for (const [tool, args] of [
    ["report_outcome", { debugLogId, result: "worked_modified", finalFix: "Look first." }],
    ["start_debug_session", { title: "More" }],
    ["start_debug_session", { title: "More", project: "another" }],
    ["add_fix", { session_id, description: "More", worked: true }],
    ["record_command", { session_id, command: "make" }],
    ["update_session", { session_id, description: "More" }],
    ["save_search_preset", { name: "more", query: "more" }],
    ["import_sessions", { payload: exported }],
  ] as const) {
    expect(await dev.fail(tool, args), tool).toEqual(FULL);
  }
  const post = (path: string, body: object) =>
    fetch(url + path, { method: "POST", headers: dev.headers, body: JSON.stringify(body) });
  const rows = [{ kind: "preset", name: "more", query: "more", limit: 1, created_at: 0, updated_at: 0 }];
  const [first] = (await (await post("/api/transfer/backup", {})).json()).text.split("\n");
  const restored = await post("/api/transfer/restore", {
    header: { ...JSON.parse(first), workspace: { id: "ws_other", name: "other", kind: "team" } },
    projects: [],
    rows,
  });
  expect(await restored.json()).toEqual({ error: FULL });

  expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed" });
  await dev.call("debug_investigate", { error: trace() });
  await dev.call("search_sessions", { query: "coupons" });
  await dev.call("close_session", { session_id, status: "abandoned" });
  await dev.call("delete_session", { session_id, confirm: true });
  expect((await limit(team)).used_bytes).toBeLessThan(used_bytes);

  const raised = await runCli(["admin", "limit", team, "--storage", "default", "--data", dataDir]);
  expect(raised.stdout).toMatch(/Storage: [\d.]+ KB used\. The limit is 2GB \(default\)/);
  await dev.debug(trace("third"));
});

test("at the limit debug_error still diagnoses, and says that nothing was stored", async () => {
  const dev = await newUser();
  await dev.teach(trace(), "Check for a coupon.");
  const before = await dev.lookup(trace());
  await limit(dev.email, "1KB");

  const known = await dev.call("debug_error", { errorText: trace() });
  expect(known.fixes[0]).toMatchObject({ source: "memory" });
  const inNewProject = await dev.call("debug_error", { errorText: trace(), project: "another" });
  for (const answer of [known, inNewProject]) {
    expect(answer.notes.join()).toMatch(/Nothing was stored.*storage limit of 1 KB/);
    expect([answer.debug_log_id, answer.url]).toEqual([undefined, undefined]);
  }
  expect(await dev.lookup(trace())).toEqual(before);
});

test("at the limit a relay for a new project is told why, and one for a known project connects", async () => {
  const dev = await newUser();
  const [known, other] = [scratch(), scratch()];
  await (await dev.relay(known)).stop();
  await limit(dev.email, "0KB");
  await dev.relay(known);
  await expect(dev.relay(other)).rejects.toThrow("storage limit of 0 KB. Delete projects, errors or sessions");
});

test("a limit that is no size is refused", async () => {
  await expect(limit("owner@localhost", "500")).rejects.toThrow("storage: must be a size like 500MB");
});
