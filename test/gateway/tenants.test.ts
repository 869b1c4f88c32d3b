import { describe, expect, test } from "vitest";
import { TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { clone, failureOf, repository, SHOP } from "../support/projects.ts";
import { CLIENTS, newUser, unique } from "../support/users.ts";

const STORED_MARK = "a fix that only its workspace may see";
const FILE_MARK = "a line that only its owner may read";

/** A user with a memory and a connected checkout, and everything that an outsider could learn of them. */
async function victim(team: string | undefined) {
  const user = await newUser({ team });
  const root = repository({ files: { ...SHOP, "src/cart.mjs": `${SHOP["src/cart.mjs"]}// ${FILE_MARK}\n` } });
  const relay = await user.relay(root, {}, ["--allow-all"]);
  const errorText = failureOf(root);
  await user.teach(errorText, STORED_MARK);
  // A log that is still open to reports, so that one from outside would change memory.
  const { debug_log_id } = await user.debug(errorText, { expected: "open" });
  const projectId = `prj_${debug_log_id.slice(4, 24)}`;
  const { session_id } = await user.call("start_debug_session", {
    title: "shop",
    description: STORED_MARK,
    stack_trace: errorText,
  });
  await user.call("save_search_preset", { name: "default", query: STORED_MARK });
  await user.call("reset", { target: { command: "node main.mjs" } });
  await relay.said("is paused");
  return { user, root, relay, errorText, debugLogId: debug_log_id, projectId, session_id };
}

/** Every call that the registry allows at the victim: each tool, with each way of naming their project. */
function* probes({ root, errorText, debugLogId, projectId, session_id }) {
  const required = {
    errorText,
    error: errorText,
    debugLogId,
    result: "worked_modified",
    finalFix: "planted",
    path: "src/cart.mjs",
    command: "node main.mjs",
    target: { command: "node main.mjs" },
    name: "default",
    file: "src/cart.mjs",
    line: 2,
    lineNumber: 1,
    filePath: "src/cart.mjs",
    action: undefined,
    state: "all",
    expression: "1",
    session_id,
    confirm: true,
    title: "planted",
    description: "planted",
    status: "resolved",
    query: "shop",
    error_message: errorText,
    payload: { format_version: 2, sessions: [], fixes: [], commands: [], saved_search_presets: [] },
  };
  const aims = [
    {},
    { sessionId: session_id, preset: "default" },
    { project: "shop" },
    { project: projectId },
    { projectRoot: root, cwd: root },
    { filePath: `${root}/src/cart.mjs`, path: `${root}/src/cart.mjs` },
  ];
  for (const { name, listing } of TOOLS) {
    // A new tool fails here until the matrix knows how to aim it.
    expect(Object.keys(required), name).toEqual(expect.arrayContaining(listing.inputSchema.required ?? []));
    const { properties } = listing.inputSchema;
    const calls = aims.map((aim) => {
      const all = Object.entries({ ...required, action: properties.action?.enum[0], ...aim });
      return JSON.stringify(Object.fromEntries(all.filter(([argument]) => argument in properties)));
    });
    for (const call of new Set(calls)) yield [name, JSON.parse(call)] as const;
  }
}

async function probe(outsider, target) {
  const activity = target.relay.printed.stdout;
  const answers = [];
  for (const [name, args] of probes(target)) {
    const answer = await outsider.send(name, args);
    expect(answer.structuredContent.error?.code ?? "ok", name).not.toMatch(/invalid_argument|internal/);
    answers.push(answer);
  }
  expect(target.relay.printed.stdout).toBe(activity);
  expect(JSON.stringify(answers)).not.toContain(FILE_MARK);
  return JSON.stringify(answers);
}

async function expectSealed(outsider, target) {
  const { user, errorText, session_id } = target;
  const stored = () =>
    Promise.all([
      user.lookup(errorText),
      user.call("get_session", { session_id }),
      user.call("list_search_presets", {}),
    ]);
  const before = await stored();
  const seen = await probe(outsider, target);
  for (const secret of [STORED_MARK, target.user.email, target.debugLogId]) expect(seen).not.toContain(secret);
  expect(await stored()).toEqual(before);
}

describe.each(CLIENTS)("through the %s", (client) => {
  test("no tool shows or changes another team's data", async () => {
    await expectSealed(await newUser({ team: unique("other"), client }), await victim(unique("team")));
  });

  test("my team key reaches neither my private checkout nor my private memory", async () => {
    const mine = await victim(undefined);
    await expectSealed(await newUser({ email: mine.user.email, team: unique("team"), client }), mine);
  });

  test("a teammate shares my memory and cannot reach my relay", async () => {
    const team = unique("team");
    const mine = await victim(team);
    expect(await probe(await newUser({ team, client }), mine)).toContain(STORED_MARK);
  });
});

test("the matrix's own probes do find the data, for its owner", async () => {
  const mine = await victim(undefined);
  const answers = [];
  for (const [name, args] of [...probes(mine)].filter(([, args]) => "projectRoot" in args))
    answers.push(await mine.user.send(name, args));
  expect(JSON.stringify(answers)).toContain(STORED_MARK);
  expect(JSON.stringify(answers)).toContain(FILE_MARK);
});

test("another workspace's clone of the same repository has a memory of its own", async () => {
  const theirs = await victim(unique("team"));
  const outsider = await newUser();
  await outsider.relay(clone(theirs.root, "shop"));
  expect(await outsider.lookup(theirs.errorText)).toMatchObject({ state: "unseen", project: "shop" });
});

test("another workspace's log looks exactly like a missing one", async () => {
  const { debugLogId } = await victim(undefined);
  const outsider = await newUser();
  const answer = (id: string) => outsider.fail("report_outcome", { debugLogId: id, result: "unused" });
  expect(await answer(debugLogId)).toEqual(await answer(`log_${"0".repeat(36)}`));
});

test.each(TOOLS)("$name is refused without the $scope scope", async ({ name, scope }) => {
  const scopes = ["memory:read", "memory:write", "relay"].filter((other) => other !== scope);
  expect(await (await newUser({ scopes })).fail(name, {})).toMatchObject({ code: "forbidden" });
});

test("debug_error reads no file for a key without the relay scope", async () => {
  const mine = await victim(undefined);
  const limited = await newUser({ email: mine.user.email, scopes: ["memory:write"] });
  expect(await limited.debug(mine.errorText)).toMatchObject({ local_files_read: [], sources: [] });
});
