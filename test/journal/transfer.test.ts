import { describe, expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { recorderFor } from "../support/recorder.ts";
import {
  exportOf,
  fix,
  LISTS,
  NONE,
  rowsOf,
  SAMPLE,
  session,
  solvedSessions,
  transferUser,
} from "./transfer-support.ts";

const ALL = { sessions: 6, fixes: 7, commands: 5, presets: 2 };
const errorOf = ({ error_message, stack_trace }) =>
  stack_trace?.includes(error_message) ? stack_trace : [error_message, stack_trace].filter(Boolean).join("\n");

async function pagesOf(user, args = {}) {
  const pages = [await user.exported(args)];
  while (pages.at(-1).next_cursor) pages.push(await user.exported({ ...args, cursor: pages.at(-1).next_cursor }));
  return pages;
}

describe("the recorder's export", () => {
  test("goes in, comes out with equal rows, and is skipped the second time", async () => {
    const dev = await transferUser();
    expect(await dev.imported(SAMPLE, { project: "orders" })).toEqual({
      success: true,
      format_version: 2,
      schema_version: 4,
      imported: ALL,
      skipped: NONE,
      invalid: NONE,
      errors: [],
      project: "orders",
    });
    expect(await dev.exported()).toEqual({ ...SAMPLE, exported_at: expect.any(String) });
    expect(await dev.imported(SAMPLE)).toMatchObject({ imported: NONE, skipped: ALL });

    expect((await dev.exported({ project: "another" })).sessions).toEqual([]);
    const stranger = await transferUser();
    expect(rowsOf(await stranger.exported())).toEqual(rowsOf(exportOf({})));
    expect(await stranger.imported(SAMPLE)).toMatchObject({ imported: ALL });
  });

  test("is imported by the real recorder from us, which then exports and summarises as we do", async (context) => {
    const [recorder, dev] = [await recorderFor(context), await transferUser()];
    await dev.imported(SAMPLE);
    await dev.solve(trace(), "Guard the coupon", { tags: ["cart"] });
    const ours = await dev.exported();
    expect(await recorder.call("import_sessions", { payload: ours })).toMatchObject({ invalid: NONE, errors: [] });
    expect(rowsOf(await recorder.call("export_sessions", {}))).toEqual(rowsOf(ours));
    const [summary, theirs] = [dev, recorder].map((each) => each.call("export_sessions", { format: "summary" }));
    const { total, resolutionRate } = (await theirs).stats;
    expect(await summary).toMatchObject({ sessions: (await theirs).sessions, stats: { total, resolutionRate } });
  });

  test("adds the fixes that worked to memory, and does not list the rest as failed", async () => {
    const dev = await transferUser();
    await dev.imported(SAMPLE);
    const [postgres, , , deadlock, , port] = await Promise.all(
      SAMPLE.sessions.map((row) => row.error_message && dev.lookup(errorOf(row))),
    );
    expect(postgres).toMatchObject({ state: "confirmed", failed_fixes: [], fix: { evidence: "reported" } });
    expect(postgres.fix.text).toContain("Use the compose service name as host");
    expect(port.fix.text).toContain("Close the listener on SIGTERM");
    expect(deadlock).toMatchObject({ state: "seen", failed_fixes: [] });
  });

  test("of format 1 needs no presets, and a closed session is closed when it last changed", async () => {
    const dev = await transferUser();
    const sessions = SAMPLE.sessions.map(({ closed_at: _, ...row }) => row);
    const answer = await dev.imported({ schema_version: 2, sessions, fixes: [], commands: [] });
    expect(answer).toMatchObject({ format_version: 1, schema_version: 2, imported: { sessions: 6 } });
    expect((await dev.exported()).sessions.map(({ closed_at }) => closed_at)).toEqual(
      sessions.map(({ status, updated_at }) => (status === "open" ? null : updated_at)),
    );
  });

  test("without skip_existing replaces presets, and overwrites nothing else", async () => {
    const dev = await transferUser();
    await dev.imported(SAMPLE);
    const preset = { ...SAMPLE.saved_search_presets[0], query: "redis", created_at: 1, updated_at: 2 };
    const sessions = [{ ...SAMPLE.sessions[0], title: "Another" }];
    expect(
      await dev.imported(exportOf({ sessions, saved_search_presets: [preset] }), { skip_existing: false }),
    ).toMatchObject({
      imported: { ...NONE, presets: 1 },
      errors: ["sessions[0]: a session has that id already"],
    });
    expect(await dev.exported()).toMatchObject({ sessions: SAMPLE.sessions, saved_search_presets: [preset, {}] });
  });

  test("is refused whole when it is newer, partial or something else", async () => {
    const dev = await transferUser();
    const codeOf = async (payload) => (await dev.fail("import_sessions", { payload })).code;
    expect(await codeOf({ ...SAMPLE, format_version: 3 })).toBe("IMPORT_INCOMPATIBLE");
    expect(await codeOf({ version: "2.0", entries: [] })).toBe("IMPORT_INCOMPATIBLE");
    const summary = await dev.exported({ format: "summary" });
    for (const payload of [{ ...SAMPLE, saved_search_presets: undefined }, { ...SAMPLE, fixes: 3 }, summary, {}, []])
      expect(await codeOf(payload)).toBe("IMPORT_INVALID");
    expect((await dev.exported()).sessions).toEqual([]);
    expect((await dev.fail("export_sessions", { cursor: "nonsense" })).message).toContain("next_cursor");
  });
});

test("bad rows are reported by position and cause, and the good ones are kept and redacted", async () => {
  const dev = await transferUser();
  const answer = await dev.imported(
    exportOf({
      sessions: [
        session("long", { title: "x".repeat(201) }),
        session("good", { description: "postgres://app:hunter2secret@db/shop \0" }),
        null,
        session("odd", { status: "done" }),
        session("good", { title: "A second of that id" }),
      ],
      fixes: [fix("orphan", "long"), fix("kept", "good"), fix("blank", "good", { description: undefined })],
    }),
  );
  expect(answer).toMatchObject({
    imported: { sessions: 1, fixes: 1 },
    skipped: { sessions: 1 },
    invalid: { sessions: 3, fixes: 2 },
    errors: [
      "sessions[0]: title has 201 characters, and the limit is 200",
      "sessions[2]: it is not a JSON object",
      'sessions[3]: status: expected one of "open"|"resolved"|"abandoned"',
      "fixes[0]: its session is missing, or was left out",
      "fixes[2]: description is missing",
    ],
  });
  const stored = await dev.exported();
  expect(stored).toMatchObject({ sessions: [{ title: "Bug good" }], fixes: [{ id: "kept" }] });
  expect(JSON.stringify(stored)).not.toContain("hunter2secret");
});

test("for a row whose id is taken, memory gets the stored row and not the imported one", async () => {
  const dev = await transferUser();
  const sessions = [session("one", { stack_trace: trace() })];
  await dev.imported(exportOf({ sessions, fixes: [fix("tried", "one", { worked: 0 })] }));
  await dev.imported(exportOf({ sessions, fixes: [fix("tried", "one")] }));
  expect(await dev.lookup(trace())).toMatchObject({ state: "seen" });
});

test("two imports of one export at once store each row once", async () => {
  const dev = await transferUser();
  const answers = await Promise.all([1, 2].map(() => dev.imported(solvedSessions(20), { project: "shop" })));
  expect(answers.flatMap(({ errors }) => errors)).toEqual([]);
  expect(answers[0].imported.sessions + answers[1].imported.sessions).toBe(20);
});

test("a large journal comes in pages, each of which the real recorder imports alone", async (context) => {
  const [recorder, dev] = [await recorderFor(context), await transferUser()];
  const sessions = Array.from({ length: 1_010 }, (_, index) => session(`s${String(index).padStart(4, "0")}`));
  const output = "a line of output\n".repeat(5_000);
  const commands = [..."abcdefgh"].map((id) => ({ ...SAMPLE.commands[0], id, session_id: "s1005", output }));
  const journal = exportOf({ sessions, commands, saved_search_presets: SAMPLE.saved_search_presets });
  await dev.imported(journal);

  const pages = await pagesOf(dev);
  expect(pages.filter((page) => page.sessions.some(({ id }) => id === "s1005"))).toHaveLength(2);
  for (const payload of pages.toReversed())
    expect(await recorder.call("import_sessions", { payload })).toMatchObject({ errors: [] });
  const theirs = await recorder.call("export_sessions", {});
  const inOrder = (rows) => rows.toSorted((a, b) => (a.id < b.id ? -1 : Number(a.id > b.id)));
  for (const list of LISTS) expect(inOrder(theirs[list])).toEqual(journal[list]);

  expect((await pagesOf(dev, { format: "summary" })).flatMap((page) => page.sessions)).toHaveLength(1_010);
  expect(rowsOf(JSON.parse((await dev.cli("export", "--format", "recorder")).stdout))).toEqual(rowsOf(journal));
  const copy = await transferUser();
  expect(await copy.importFile(await dev.backup())).toMatchObject({
    code: 0,
    skipped: NONE,
    imported: { commands: 8 },
  });
});

describe("a pack", () => {
  const rootCause = {
    trigger: "guests have no coupon",
    errorFile: "src/cart.mjs",
    causeFile: "src/guest.mjs",
    fixDescription: "Give guests an empty coupon",
  };
  const common = { errorType: "TypeError", category: "type", files: ["src/cart.mjs"] };
  const entries = [
    { ...common, problem: trace(), diagnosis: "クーポン is undefined for guests", rootCause },
    { ...common, problem: trace("rate"), diagnosis: "Auto-learned: a command passed", rootCause: null },
  ];
  const pack = { version: "1.0", name: "shop", description: "", exportedAt: "2025-03-01T10:00:00.000Z", entries };

  test("gives a fix only where it describes one, and comes out as it went in", async () => {
    const dev = await transferUser();
    expect(await dev.imported(pack)).toMatchObject({ imported: { sessions: 2, fixes: 1 }, project: "default" });
    expect((await dev.lookup(trace())).fix).toMatchObject({ text: rootCause.fixDescription, evidence: "reported" });
    expect(await dev.lookup(trace("rate"))).toMatchObject({ state: "seen" });

    const ours = await dev.exported({ format: "toolkit" });
    expect(ours).toMatchObject({ version: "1.0", entries: expect.arrayContaining(entries) });
    expect(await dev.imported(ours)).toMatchObject({ imported: NONE });
    const file = (await dev.cli("export", "--format", "toolkit")).stdout;
    expect(JSON.parse(file).entries).toEqual(ours.entries);
    expect(await dev.importFile(file)).toMatchObject({ format: "toolkit", project: "shop", imported: { sessions: 2 } });
  });

  test("keeps its order, so that the later of two fixes for one error stands", async () => {
    const dev = await transferUser();
    const tries = Array.from({ length: 12 }, (_, n) => ({
      ...entries[0],
      rootCause: { ...rootCause, fixDescription: `Try ${n}` },
    }));
    await dev.imported({ ...pack, entries: tries });
    expect((await dev.exported({ format: "toolkit" })).entries).toEqual(tries);
    expect((await dev.lookup(trace())).fix.text).toBe("Try 11");
  });

  test("makes no cluster of errors that were only exported together", async () => {
    const dev = await transferUser();
    const problems = ["KeyError: 'sku'", "RangeError: too many coupons", "Error: connect ECONNREFUSED"];
    await dev.imported({ ...pack, entries: problems.map((problem) => ({ problem })) });
    expect(await dev.call("debug_patterns", {})).toMatchObject({ patterns: [], telemetry: { errors: 3 } });
  });

  test("holds what the journal solved, with the last fix that worked", async () => {
    const dev = await transferUser();
    await dev.imported(SAMPLE);
    const fixes = (await dev.exported({ format: "toolkit" })).entries.map((entry) => entry.rootCause.fixDescription);
    expect(fixes.map((text) => text.split("\n")[0])).toEqual([
      "Use the compose service name as host",
      "cp932 で開く",
      "Close the listener on SIGTERM",
    ]);
  });
});
