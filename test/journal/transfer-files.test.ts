import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startCli } from "../support/cli.ts";
import { write } from "../support/projects.ts";
import {
  exportOf,
  fixture,
  NONE,
  RESAVED,
  rowsOf,
  SAMPLE,
  session,
  solvedSessions,
  transferUser,
} from "./transfer-support.ts";

const TEXT = fixture("recorder-export-v2.json");

test("an import says where it went, and an export is the same rows in a private file", async () => {
  const dev = await transferUser();
  write(dev.folder, { "old.json": TEXT });
  expect(await dev.cli("import", "old.json")).toMatchObject({
    code: 0,
    stdout: "Imported into the project shop of the private workspace: 6 sessions, 7 fixes, 5 commands, 2 presets.\n",
    stderr: expect.stringContaining("100%"),
  });
  expect((await dev.cli("export", "new.json", "--format", "recorder")).code).toBe(0);
  const path = join(dev.folder, "new.json");
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({
    ...SAMPLE,
    exported_at: expect.any(String),
    exported_from: "private",
  });
  if (process.platform !== "win32") expect(statSync(path).mode & 0o777).toBe(0o600);
});

test.each(
  Object.entries({
    ...RESAVED,
    "its keys sorted, on one line": (text) =>
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(text)).sort())),
  }),
)("an export saved with %s imports the same", async (_, resave) => {
  const dev = await transferUser();
  expect(await dev.importFile(resave(TEXT))).toMatchObject({ code: 0, invalid: NONE });
  expect(rowsOf(await dev.exported())).toEqual(rowsOf(SAMPLE));
});

test("an export saved as Windows-1252 keeps its accents and signs", async () => {
  const dev = await transferUser();
  await dev.importFile(
    Buffer.from(JSON.stringify(exportOf({ sessions: [session("a", { title: "café \x80" })] })), "latin1"),
  );
  expect((await dev.get("a")).title).toBe("café €");
});

test("an export whose first character beyond ASCII is U+FFFD is still UTF-8", async () => {
  const dev = await transferUser();
  const garbled = session("a", { title: "bad \ufffd byte", description: "long ".repeat(4_000) });
  const plain = ["b", "c", "d", "e"].map((id) => session(id, { description: garbled.description }));
  const sessions = [garbled, ...plain, session("f", { title: "文字化け" })];
  await dev.importFile(JSON.stringify(exportOf({ sessions })));
  expect((await dev.exported()).sessions).toEqual(sessions);
});

test("bad rows and a cut end are told, and what is whole is kept", async () => {
  const dev = await transferUser();
  const sessions = [session("a"), 7, session("b", { created_at: "May" }), session("c"), session("d")];
  const text = JSON.stringify(exportOf({ sessions }));
  const { code, stderr, imported } = await dev.importFile(text.slice(0, text.indexOf("Bug d")));
  expect({ code, imported }).toMatchObject({ code: 1, imported: { sessions: 2 } });
  expect(stderr).toContain("sessions[1]: it is not a JSON object");
  expect(stderr).toContain("sessions[2]: created_at: expected number, received string");
  expect(stderr).toContain("input is cut short");
});

test("JSON on one line that breaks off gives the rows before that place", async () => {
  const dev = await transferUser();
  const text = JSON.stringify(exportOf({ sessions: [session("a"), session("b"), session("c")] }));
  expect(await dev.importFile(text.replace('"Bug c"', "NaN"))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not valid JSON on line 1"),
    imported: { sessions: 2 },
  });
});

test("a file that cannot be imported says why, and makes no project", async () => {
  const dev = await transferUser();
  for (const [content, cause] of [
    ["", "is empty"],
    ["id,title\n1,A bug\n", "not valid JSON on line 1"],
    ['{"name":"shop"}', "neither an export"],
    [JSON.stringify({ sessions: SAMPLE.sessions, format_version: 3 }), "format_version 3"],
  ])
    expect(await dev.importFile(content)).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect((await dev.cli("project", "list")).stdout).toContain("no projects");
});

test("an import that is killed resumes when it is run again", async () => {
  const dev = await transferUser();
  const journal = solvedSessions(600);
  write(dev.folder, { "old.json": JSON.stringify(journal) });
  const first = dev.startCli("import", "old.json");
  first.child.stderr.once("data", () => first.child.kill("SIGKILL"));
  expect((await first.ended).stdout).toBe("");

  const { imported, skipped, code } = await dev.importFile(JSON.stringify(journal));
  expect(code).toBe(0);
  expect(skipped.sessions).toBeGreaterThan(0);
  expect(imported.fixes).toBeGreaterThan(0);
  expect(rowsOf(JSON.parse((await dev.cli("export", "--format", "recorder")).stdout))).toEqual(rowsOf(journal));
  for (const { id, stack_trace } of [journal.sessions[0], journal.sessions.at(-1)])
    expect(await dev.lookup(stack_trace, { project: "shop" })).toMatchObject({ fix: { text: `Mend ${id}` } });
});

test("a repeat teaches what reached Postgres and not memory", async () => {
  const [source, dev] = [await transferUser(), await transferUser()];
  const journal = solvedSessions(2);
  await source.imported(journal);
  // A backup without its events leaves just what a crash between the two would.
  await dev.importFile((await source.backup()).replace(/^\{"kind":"event".*\n/gm, ""));
  expect(await dev.lookup(journal.sessions[0].stack_trace)).toMatchObject({ state: "unseen" });

  expect(await dev.imported(journal)).toMatchObject({ imported: NONE });
  expect(await dev.lookup(journal.sessions[0].stack_trace)).toMatchObject({ state: "confirmed" });
});

test("an export that fails or is stopped halfway leaves the earlier file, and nothing else", async () => {
  const dev = await transferUser();
  write(dev.folder, { "backup.jsonl": "last night's" });
  let onSecondPage = (response) =>
    response.writeHead(401).end('{"error":{"code":"unauthorized","message":"Revoked."}}');
  const relaying = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString() || undefined;
    if (body?.includes("cursor")) return onSecondPage(response);
    const answer = await fetch(dev.env.DEJABUG_API_BASE + request.url, {
      method: request.method,
      headers: dev.headers,
      body,
    });
    response.end(await answer.text());
  });
  await new Promise((resolve) => relaying.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void relaying.close());
  const options = {
    cwd: dev.folder,
    env: { ...dev.env, DEJABUG_API_BASE: `http://127.0.0.1:${relaying.address().port}` },
  };

  expect(await startCli(["export", "backup.jsonl"], options).ended).toMatchObject({ code: 1, stderr: "Revoked.\n" });
  const stopped = startCli(["export", "backup.jsonl"], options);
  onSecondPage = () => stopped.child.kill("SIGINT");
  expect((await stopped.ended).code).toBe(130);
  expect(readdirSync(dev.folder).sort()).toEqual([".keep", "backup.jsonl"]);
  expect(readFileSync(join(dev.folder, "backup.jsonl"), "utf8")).toBe("last night's");
});
