import { expect, test } from "vitest";
import { findSimilarErrors, listSessions, searchSessions } from "../../src/gateway/mcp/tools/journal/search.ts";
import { ANSWER_CHARS } from "../../src/gateway/mcp/tools/shared/present.ts";
import { recorderFor } from "../support/recorder.ts";
import { newUser, unique } from "../support/users.ts";

const SEARCH_TOOLS = [searchSessions, findSimilarErrors, listSessions];
const TOOLS = SEARCH_TOOLS.map(({ name }) => name);
const REFUSED = {
  title: "Orders cannot reach Postgres",
  error_message: "Error: connect ECONNREFUSED 127.0.0.1:5432",
  error_type: "ECONNREFUSED",
  language: "typescript",
  framework: "express",
  tags: ["db", "docker"],
};
const REDIS = { ...REFUSED, title: "Cache is down", error_message: "connect ECONNREFUSED 10.0.0.7:6379", tags: ["db"] };
const KEY = {
  title: "Report crashes",
  error_message: "KeyError: 'region'",
  error_type: "KeyError",
  language: "python",
};

async function journal(options = {}) {
  const user = await newUser({ path: "/mcp/journal", ...options });
  const search = (query: string, args = {}) => user.call("search_sessions", { query, ...args });
  return {
    ...user,
    search,
    start: async (session: object) => (await user.call("start_debug_session", session)).session_id,
    ids: async (query: string, args = {}) => (await search(query, args)).results.map(({ id }) => id),
    similar: (error_message: string, args = {}) => user.call("find_similar_errors", { error_message, ...args }),
  };
}

test("a session is found by its trace, fixes and commands, and its hit carries the fixes", async () => {
  const { call, start, search, ids, similar } = await journal();
  const session_id = await start({ ...REFUSED, stack_trace: "    at openPool (/srv/src/pool.ts:18:11)" });
  await start(KEY);
  await call("add_fix", { session_id, description: "Restarted it", worked: false, notes: "hopeless" });
  await call("add_fix", { session_id, description: "Use the hostname", code_snippet: "PGHOST=db", worked: true });
  await call("record_command", { session_id, command: "kubectl get pods", output: "CrashLoopBackOff" });

  for (const query of ["openPool", "hopeless", "pghost", "kubectl", "crashloop", "orders hostname pods"])
    expect(await ids(query), query).toEqual([session_id]);
  const fixes = [{ description: "Restarted it" }, { description: "Use the hostname", worked: true }];
  expect((await search("postgres")).results[0].fixes).toMatchObject(fixes);
  expect((await similar(REFUSED.error_message)).results).toMatchObject([{ similarity: 100, session: { fixes } }]);
});

test("any punctuation, accent or script works in a query", async () => {
  const { start, search, ids, similar } = await journal();
  const id = await start({
    title: "CSV取込で文字化け 🐛 — café, Привет, مرحبا",
    error_message: "can't load @scope/pkg-name from C:\\app\\main.js: std::vector<int> AND (x)",
  });
  await start(KEY);
  const queries = ["文字化", "取込", "字", "🐛", "CAFE", "cafe\u0301", "привет", "مرحبا", "can't", "@scope/pkg-name"];
  for (const query of [...queries, "C:\\app\\main.js", "std::vector<int>", '"AND" (x', "':* & !load | \0"])
    expect(await search(query), query).toSatisfy(({ results, notes }) => results[0]?.id === id && !notes);
  expect(await search("?! =>")).toMatchObject({ count: 0, notes: [expect.stringContaining("no letters")] });
  expect(await ids("cafe", { language: "'\\\0" })).toEqual([]);
  expect(await similar("...")).toMatchObject({ found: 0 });
});

test("a word in the title outranks one in the error, and that one anywhere else", async () => {
  const { start, ids } = await journal();
  const best = await start({ title: "Deadlock at night" });
  const next = await start({ title: "Job hangs", error_message: "deadlock detected" });
  const last = await start({ title: "Deadlocked again" });
  expect(await ids("deadlock")).toEqual([best, next, last]);
});

test("a typo is mended, and a question gets the closest sessions, each with a note", async () => {
  const { start, search } = await journal();
  const id = await start(REFUSED);
  await start(KEY);
  for (const query of ["postgers", "postgrs orders", "posstgres", "pastgres"])
    expect(await search(query), query).toMatchObject({
      results: [{ id }],
      notes: [expect.stringContaining('"postgres"')],
    });
  expect(await search("why can orders not reach postgres")).toMatchObject({
    results: [{ id }],
    notes: [expect.stringContaining("every word")],
  });
  expect(await search("zebra giraffe")).toMatchObject({ count: 0, pagination: { has_more: false } });
});

test("the index follows edits, closing and deletion", async () => {
  const { call, start, ids } = await journal();
  const session_id = await start({ title: "walrus" });
  expect(await ids("walrus", { status: "open" })).toEqual([session_id]);
  await call("add_fix", { session_id, description: "penguin", worked: true });
  expect(await ids("walrus", { status: "open" })).toEqual([]);
  await call("update_session", { session_id, title: "otter" });
  expect(await ids("walrus")).toEqual([]);
  expect(await ids("otter penguin", { status: "resolved" })).toEqual([session_id]);
  await call("close_session", { session_id, status: "abandoned", summary: "narwhal" });
  expect(await ids("narwhal", { status: "abandoned" })).toEqual([session_id]);
  await call("delete_session", { session_id, confirm: true });
  expect(await ids("penguin")).toEqual([]);
});

test("a preset runs, and arguments override it", async () => {
  const { call, fail, start } = await journal();
  const [orders, cache] = [await start(REFUSED), await start({ ...REDIS, framework: "koa" })];
  await call("save_search_preset", { name: "refused", query: "econnrefused", framework: "express", limit: 1 });
  const run = (args = {}) => call("search_sessions", { preset: "refused", ...args });

  expect(await run()).toMatchObject({ results: [{ id: orders }], pagination: { limit: 1, has_more: false } });
  expect(await run({ framework: "koa" })).toMatchObject({ results: [{ id: cache }] });
  expect(await run({ limit: 5 })).toMatchObject({ pagination: { limit: 5 } });
  expect(await run({ query: "cache" })).toMatchObject({ count: 0 });
  expect(await fail("search_sessions", { preset: "other" })).toMatchObject({ code: "PRESET_NOT_FOUND" });
  expect((await fail("search_sessions", {})).message).toContain("query");
});

test("a team shares its journal, a project narrows it, and other workspaces see none of it", async () => {
  const team = unique("team");
  const [ana, ben, stranger] = [await journal({ team }), await journal({ team }), await journal()];
  const shop = await ana.start({ ...REFUSED, project: "shop" });
  await ana.start({ ...REFUSED, project: "blog" });
  const counts = async ({ call, search, similar }, args = {}) => [
    (await search("postgres", args)).count,
    (await similar(REFUSED.error_message, args)).found,
    (await call("list_sessions", args)).count,
  ];
  expect(await counts(ben)).toEqual([2, 2, 2]);
  expect(await counts(ben, { project: "shop" })).toEqual([1, 1, 1]);
  expect(await ben.ids("postgres", { project: "shop" })).toEqual([shop]);
  expect(await counts(ben, { project: "nowhere" })).toEqual([0, 0, 0]);
  expect(await counts(stranger)).toEqual([0, 0, 0]);
});

test("a page of long sessions fits an answer, with its Markdown whole and inert", async () => {
  const { call, start, search, send } = await journal();
  for (let n = 0; n < 10; n++) {
    const session_id = await start({ title: `slow ![x](//a.b)\n# ${n}`, stack_trace: "at frame\n".repeat(9_000) });
    await call("add_fix", { session_id, description: "add an index ".repeat(500), worked: true });
  }
  const { content } = await send("search_sessions", { query: "slow", markdown: true });
  expect(content[0].text.length).toBeLessThanOrEqual(ANSWER_CHARS);
  const { count, markdown } = await search("slow", { markdown: true });
  expect(count).toBe(10);
  expect(markdown.match(/^\d+\. \*\*slow !\\\[x\\\]/gm)).toHaveLength(10);
  expect(markdown.match(/^#/gm)).toHaveLength(1);
});

test("the three listings fit 620 tokens", () => {
  expect(JSON.stringify(SEARCH_TOOLS.map(({ listing }) => listing)).length / 4).toBeLessThanOrEqual(620);
});

test("the real recorder, given the same calls, answers with no field or hit that we lack", async (context) => {
  const recorder = await recorderFor(context);
  const ours = await journal();
  for (const { call } of [recorder, ours])
    for (const session of [REFUSED, REDIS, KEY]) await call("start_debug_session", session);

  const shape = (value) =>
    Array.isArray(value)
      ? value.map(shape)
      : value && typeof value === "object"
        ? Object.fromEntries(
            Object.entries(value).map(([name, field]) => [name, OWN.test(name) ? like(field) : shape(field)]),
          )
        : value;
  const OWN = /^(?:id|session_ids|created_at|updated_at|_score|similarity|message|markdown)$/;
  const like = (field) => expect.any(field.constructor);

  for (const [tool, args] of [
    ["search_sessions", { query: "postgres ECONNREFUSED", markdown: true }],
    ["search_sessions", { query: "repo cras", language: "python", status: "open", include_related: false }],
    ["search_sessions", { query: "connect", offset: 5 }],
    ["find_similar_errors", { error_message: "KeyError: 'region'", limit: 1 }],
    ["list_sessions", {}],
    ["list_sessions", { framework: "express", limit: 1, offset: 1 }],
  ] as const) {
    expect(await ours.call(tool, args), JSON.stringify(args)).toMatchObject(shape(await recorder.call(tool, args)));
  }
  for (const args of [{ query: "connect" }, { query: "connect", limit: 1 }]) {
    const { pagination, related_groups } = await recorder.call("search_sessions", args);
    expect(await ours.call("search_sessions", args)).toMatchObject(shape({ pagination, related_groups }));
  }

  const listed = (await ours.client.listTools()).tools;
  for (const { name, inputSchema } of (await recorder.client.listTools()).tools.filter(({ name }) =>
    TOOLS.includes(name),
  )) {
    const { properties } = listed.find((tool) => tool.name === name).inputSchema;
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(Object.keys(inputSchema.properties)));
    const required = Object.fromEntries((inputSchema.required ?? []).map((field) => [field, "x"]));
    await ours.call(name, { ...required, limit: inputSchema.properties.limit.maximum });
    await ours.fail(name, { ...required, limit: inputSchema.properties.limit.maximum + 1 });
  }
});
