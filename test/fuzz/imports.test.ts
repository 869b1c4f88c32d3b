import fc from "fast-check";
import { expect, test } from "vitest";
import { exportOf, fixture, SAMPLE, transferUser } from "../journal/transfer-support.ts";
import { trace } from "../support/projects.ts";
import { damaged, mutated, toJson } from "./mutate.ts";
import { callRaw, expectCause, expectDelivered, fuzz, post } from "./support.ts";

const [session] = SAMPLE.sessions;
const EXPORT = exportOf({
  sessions: [{ ...session, id: "s#" }],
  fixes: [{ ...SAMPLE.fixes[0], id: "f#", session_id: "s#", worked: 1 }],
  commands: [{ ...SAMPLE.commands[0], id: "c#", session_id: "s#" }],
  saved_search_presets: [{ ...SAMPLE.saved_search_presets[0], name: "p#" }],
});
const rootCause = { trigger: "no coupon", errorFile: "cart.mjs", causeFile: "main.mjs", fixDescription: "Guard it" };
const entry = { errorType: "TypeError", category: "type", problem: trace(), diagnosis: "d#", files: ["a"], rootCause };
const PACK = { version: "1.0", exportedAt: "2025-01-01T00:00:00Z", entries: [entry] };
const BACKUP = fixture("backup-v1.jsonl");
const [header, project, ...rows] = BACKUP.trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** What was taken in can be read back, in every format. */
async function expectReadable(dev) {
  for (const format of ["json", "summary", "toolkit"]) await dev.exported({ format });
  for (const tool of ["list_sessions", "get_stats", "list_search_presets"]) await dev.call(tool, {});
  expect(await dev.cli("export")).toMatchObject({ code: 0 });
}

test.each([
  ["recorder's export", EXPORT, 100],
  ["toolkit's pack", PACK, 50],
])("a damaged %s is imported, or refused by row", async (_, document, count) => {
  const dev = await transferUser();
  let serial = 0;
  await fuzz(mutated(document), count, async (changed) => {
    // New ids each time, or a row would be skipped before Postgres saw it.
    serial++;
    const payload = JSON.parse(JSON.stringify(changed).replaceAll('#"', `${serial}"`));
    const { errors = [] } = await callRaw(dev, "import_sessions", { payload });
    for (const error of errors) expect(error).toMatch(/^\w+\[\d+\]: (?!the database refused)\w/);
  });
  await expectReadable(dev);
});

test("a damaged backup is restored, or refused by row", async () => {
  const dev = await transferUser();
  const lines = [project, ...rows.slice(0, -1)];
  const batches = fc.oneof(...lines.map((line, at) => mutated(line).map((changed) => ({ at, changed }))));
  let serial = 0;
  await fuzz(batches, 50, async ({ at, changed }) => {
    // Each case is another project's, or its rows would be known repeats.
    const mark = (++serial).toString(16).padStart(6, "0");
    const text = JSON.stringify({ header, projects: [], rows: lines.toSpliced(at, 1, changed) });
    const batch = JSON.parse(text.replace(/757e2b|973b52|24f303|ac1d2e|shop/g, mark));
    const { error, outcomes = [] } = await post(dev, "/api/transfer/restore", batch);
    expectCause(error);
    expect(JSON.stringify(outcomes)).not.toContain("the database refused");

    await callRaw(dev, "lookup_error", { errorText: trace(), project: mark });
    await callRaw(dev, "debug_patterns", { project: mark });
  });
  await expectReadable(dev);
});

test("dejabug import says what is wrong with a damaged file", async () => {
  const dev = await transferUser();
  const documents = [EXPORT, PACK].flatMap((each) => [mutated(each).map(toJson), damaged(JSON.stringify(each))]);
  const backup = mutated(rows[0]).map((row) => [header, project, row].map(toJson).join("\n"));
  await fuzz(fc.oneof(...documents, backup, damaged(BACKUP)), 6, async (text) => {
    const { code, stderr } = await dev.importFile(text);
    expect(stderr).not.toMatch(/fault of its own|call stack|^\s+at .*cli\.js/m);
    if (code !== 0) expect(stderr).toMatch(/\w+ \w+/);
  });
  expect(await dev.importFile(JSON.stringify(SAMPLE))).toMatchObject({ code: 0 });
});

test("all that was imported reaches Postgres", expectDelivered);
