import { expect, test } from "vitest";
import { TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { recorderFor } from "../support/recorder.ts";
import { journalUser, teammates } from "./support.ts";
import { exportOf, fix, session } from "./transfer-support.ts";

/** One of each call that is not a search or a transfer, as a recorder's user makes them. */
async function workflow({ call }) {
  const started = await call("start_debug_session", {
    title: "Pool exhausted",
    description: "Under load",
    error_message: "Error: timeout exceeded when trying to connect",
    error_type: "Error",
    language: "typescript",
    framework: "node",
    tags: ["db", "pool"],
  });
  const { session_id } = started;
  const steps: [string, object][] = [
    ["record_command", { session_id, command: "npm test", output: "1 failed", exit_code: 1 }],
    ["add_fix", { session_id, description: "Raise the timeout", worked: false }],
    ["update_session", { session_id, title: "The pool runs dry", tags: ["db"] }],
    ["add_fix", { session_id, description: "Release the client", code_snippet: "client.release()", worked: true }],
    ["close_session", { session_id, status: "resolved", summary: "A leak" }],
    ["get_session", { session_id }],
    ["get_session_context", { session_id }],
    ["get_session_context", { session_id, include_commands: false, include_fixes: false }],
    ["save_search_preset", { name: "pools", query: "pool", status: "resolved" }],
    ["list_search_presets", {}],
    ["remove_search_preset", { name: "pools" }],
    ["get_stats", {}],
    ["delete_session", { session_id, confirm: true }],
    ["get_stats", {}],
  ];
  const answers = [started];
  for (const [name, args] of steps) answers.push(await call(name, args));
  return answers;
}

const VARIES = /^(?:id|\w+_id|\w+_at|duration_ms|message)$/;
const steady = (answer) =>
  JSON.parse(JSON.stringify(answer, (name, value) => (VARIES.test(name) && value !== null ? typeof value : value)));

test("the same calls give every field and value that the real recorder gives", async (context) => {
  const theirs = await workflow(await recorderFor(context));
  expect(steady(await workflow(await journalUser()))).toMatchObject(steady(theirs));
});

test("each of the recorder's tools is here, with each of its arguments and no further required one", async (context) => {
  const { tools } = await (await recorderFor(context)).client.listTools();
  expect(tools).toHaveLength(18);
  for (const { name, inputSchema } of tools) {
    const ours = TOOLS.find((tool) => tool.name === name)?.listing.inputSchema;
    expect(Object.keys(ours?.properties ?? {}), name).toEqual(
      expect.arrayContaining(Object.keys(inputSchema.properties ?? {})),
    );
    // The recorder lists update_session with no arguments at all.
    const required = name === "update_session" ? ["session_id"] : (inputSchema.required ?? []);
    expect(required, name).toEqual(expect.arrayContaining(ours.required ?? []));
  }
});

test("the recorder's error codes come as JSON in both the text and the structure", async () => {
  const dev = await journalUser();
  const session_id = await dev.start();
  for (const [name, args, code] of [
    ["get_session", { session_id: "missing" }, "SESSION_NOT_FOUND"],
    ["record_command", { session_id: "missing", command: "ls" }, "SESSION_NOT_FOUND"],
    ["delete_session", { session_id }, "CONFIRMATION_REQUIRED"],
    ["remove_search_preset", { name: "missing" }, "PRESET_NOT_FOUND"],
  ]) {
    const { content, structuredContent } = await dev.send(name, args);
    expect(structuredContent).toEqual({ error: { code, message: expect.any(String), retryable: true } });
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  }
  expect(await dev.get(session_id)).toMatchObject({ status: "open" });
});

test("closing again moves neither the time of closing nor the summary", async () => {
  const dev = await journalUser();
  const closing = { session_id: await dev.start(), status: "abandoned", summary: "Gave up" };
  const { session: first } = await dev.call("close_session", closing);
  const { session: second } = await dev.call("close_session", closing);
  expect(second).toMatchObject({ closed_at: first.closed_at, description: "Resolution Summary: Gave up" });
});

test("changes to one session at the same moment all last", async () => {
  const [ana, ben] = await teammates();
  const session_id = await ana.start();
  await Promise.all([
    ana.call("update_session", { session_id, title: "Renamed" }),
    ben.call("update_session", { session_id, tags: ["flaky"] }),
    ben.call("add_fix", { session_id, description: "Seed it", worked: true }),
  ]);
  expect(await ana.get(session_id)).toMatchObject({
    title: "Renamed",
    tags: ["flaky"],
    status: "resolved",
    author: ana.email,
    fixes: [{ author: ben.email }],
  });
});

test("terminal output is stored without its secrets, whatever bytes it holds", async () => {
  const dev = await journalUser();
  const session_id = await dev.start({ environment: "DATABASE_URL=postgres://app:correct-horse-battery@db/app" });
  const output = "\x1b[31mfail\x1b[0m \0 \ud83d password=\x1b[1mcorrect-horse-battery\x1b[0m";
  await dev.call("record_command", { session_id, command: "make", output });
  const stored = await dev.get(session_id);
  expect(stored.commands[0].output).toContain("fail");
  expect(JSON.stringify(stored)).not.toContain("correct-horse");
});

test("text past a limit is refused by its name, and a long session still fits an answer", async () => {
  const dev = await journalUser();
  expect((await dev.fail("start_debug_session", { title: "x".repeat(201) })).message).toMatch(/title.*200/);
  const session_id = await dev.start({ stack_trace: "at somewhere\n".repeat(7_000) });
  for (let n = 0; n < 110; n++)
    await dev.call("record_command", { session_id, command: `step ${n}`, output: "a line\n".repeat(300) });
  const { content, structuredContent } = await dev.send("get_session", { session_id });
  expect(content[0].text.length).toBeLessThanOrEqual(16_000);
  expect(structuredContent.cut).toContain("stack_trace");
  expect(structuredContent.omitted).toContain("export_sessions");
  expect(structuredContent.commands.at(-1).command).toBe("step 109");
});

test("statistics are the workspace's, or one project's", async () => {
  const dev = await journalUser();
  await dev.start({ project: "web", language: "typescript" });
  await dev.start({ project: "api", language: "go" });
  expect(await dev.call("get_stats", {})).toMatchObject({ total: 2, open: 2 });
  expect(await dev.call("get_stats", { project: "api" })).toMatchObject({ byLanguage: [{ language: "go", count: 1 }] });
  expect(await dev.call("get_stats", { project: "unheard-of" })).toMatchObject({ total: 0 });
  expect(await dev.call("get_diagnostics", {})).toMatchObject({ counters: { sessions_created: 2 } });
});

test("a session's context counts every fix, and gives the one that worked however many came after", async () => {
  const dev = await journalUser();
  const fixes = Array.from({ length: 130 }, (_, n) => fix(`f${n}`, "a", { worked: Number(n === 3), created_at: n }));
  await dev.call("import_sessions", { payload: exportOf({ sessions: [session("a")], fixes }) });
  expect(await dev.call("get_session_context", { session_id: "a" })).toMatchObject({
    fixes_tried: 130,
    working_fix: { id: "f3" },
  });
});
