import { join } from "node:path";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildSummary } from "../../src/core/insights/summary.ts";
import { SessionRow } from "../../src/core/journal/rows.ts";
import { applyEvent } from "../../src/core/memory/record.ts";
import { ensureMember } from "../../src/db/accounts.ts";
import { saveSummaries } from "../../src/db/errors/summaries.ts";
import { insertRows } from "../../src/db/journal/rows.ts";
import { deleteSession, insertEntry, replaceSession } from "../../src/db/journal/sessions.ts";
import { recallSessions } from "../../src/db/search/sessions.ts";
import { asAccounts, asTenant } from "../../src/db/transaction.ts";
import { findSimilarSessions, listSessions, searchSessions } from "../../src/gateway/services/search/sessions.ts";
import { startBridge } from "../../src/host/database/bridge.ts";
import { openEmbedded } from "../../src/host/database/embedded.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { bridgeBindings } from "../../src/host/database/program.ts";
import { openServer } from "../../src/host/database/server.ts";
import { scratchFolder } from "../host/package-root.ts";
import { REPOSITORY } from "../support/cli.ts";
import { sighted } from "../support/events.ts";
import { ownedDatabase } from "../support/owned-database.ts";
import { SERVER_URL } from "../support/scratch-database.ts";
import { unique } from "../support/users.ts";

const SIZE = 1_500;
const PAGE = { offset: 0, limit: 10 };
const cleanUps = [];
let backend: ReturnType<typeof openServer>;
let settings: ReturnType<typeof bridgeBindings>;
let large: Awaited<ReturnType<typeof workspace>>;

const session = (id: string, fields = {}) => ({
  ...SessionRow.parse({ id, title: id, status: "open", created_at: 0, updated_at: 0 }),
  author: "ana",
  project_id: "shop",
  signature: null,
  chain: null,
  ...fields,
});
const fix = (session_id: string, description: string, worked = true) => ({
  id: unique("fix"),
  session_id,
  author: "ana",
  description,
  worked,
  created_at: 1,
});
const idsOf = (hits) => hits.map((hit) => (hit.session ?? hit).id);
const search = async (journal, query: string, page = PAGE) =>
  idsOf((await searchSessions(journal, query, {}, page)).hits);
const query = async ({ workspaceId }, text: string) =>
  (await asTenant(settings, workspaceId, (db) => [db.execute(sql.raw(text))]))[0].rows;
const store = ({ workspaceId }, rows) => asTenant(settings, workspaceId, (db) => insertRows(db, workspaceId, rows));

async function workspace(rows = {}) {
  const { workspaceId } = await ensureMember(settings, `${unique("dev")}@example.com`);
  await store({ workspaceId }, rows);
  // Both a `Journal` and as much of a `Caller` as search reads.
  return { settings, workspaceId, env: settings, workspace: { id: workspaceId } };
}

async function openBackend() {
  if (!SERVER_URL) {
    const folder = scratchFolder();
    cleanUps.push(folder.remove);
    return openEmbedded(join(folder.path, "postgres"), REPOSITORY);
  }
  const database = await ownedDatabase();
  cleanUps.push(database.drop);
  await migrateServer(database.url, REPOSITORY);
  return openServer(database.url);
}

const reading = (name: string) => `TypeError: Cannot read properties of undefined (reading '${name}')`;
// Ten share each millisecond, so that order rests on the tie-break.
const MANY = Array.from({ length: SIZE }, (_, n) =>
  session(`s${String(n).padStart(4, "0")}`, {
    created_at: Math.floor(n / 10),
    title: n % 7 === 0 ? "timeout" : n > SIZE - 5 || n < 30 ? "burst" : "slow",
    description: n % 2 === 0 ? "timeouts" : null,
    error_message: n === 1 ? "Cannot read properties" : reading(`field${n}`),
  }),
);

beforeAll(async () => {
  backend = await openBackend();
  const bridge = await startBridge(backend, "secret", 0);
  cleanUps.push(() => backend.close(), bridge.close);
  settings = bridgeBindings(bridge.port, "secret");
  large = await workspace({ sessions: MANY });
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

test("pages hold every match once, in order, to the end and past it", async () => {
  const newest = MANY.toReversed();
  const titled = (word: string) => newest.filter(({ title }) => title === word);
  const described = newest.filter(({ title, description }) => title !== "timeout" && description);
  for (const [word, expected, limit] of [
    ["timeout", [...titled("timeout"), ...described], 47],
    ["burst", titled("burst"), 3],
    ["bursst", titled("burst"), 7],
  ] as const) {
    const found = [];
    for (let offset = 0; offset < expected.length + limit; offset += limit)
      found.push(...(await search(large, word, { offset, limit })));
    expect(found, word).toEqual(idsOf(expected));
  }
  expect(idsOf(await listSessions(large, {}, { offset: 1_395, limit: 100 }))).toEqual(
    idsOf(newest.slice(1_395, 1_495)),
  );
});

test("the oldest error is found as surely as the newest, among others that differ by one word", async () => {
  for (const n of [0, 2, 700, SIZE - 1]) {
    const [same] = await findSimilarSessions(large, reading(`field${n}`), {}, 5);
    const [reworded, next] = await findSimilarSessions(large, `Uncaught ${reading(`field${n}`)} at line 7`, {}, 5);
    expect(same).toMatchObject({ session: { id: MANY[n].id }, score: 1 });
    expect(reworded.session.id).toBe(MANY[n].id);
    expect(reworded.score).toBeGreaterThan(next.score);
  }
  expect(idsOf(await findSimilarSessions(large, "cannot read properties", {}, 1))).toEqual([MANY[1].id]);
});

test("an old error that has no rare word is found among newer ones that add to it", async () => {
  const error = (n: number) =>
    n === 0 ? "quota exceeded on line 4" : `quota exceeded on line ${n % 2} for volume${n}`;
  const alike = Array.from({ length: 80 }, (_, n) => session(`q${n}`, { created_at: n - 80, error_message: error(n) }));
  const journal = await workspace({ sessions: [...alike, ...MANY.slice(0, 150)] });
  expect(idsOf(await findSimilarSessions(journal, "[worker] quota exceeded on line 9", {}, 1))).toEqual(["q0"]);
});

test("among equal errors, one that was fixed comes first", async () => {
  const sessions = Array.from({ length: 40 }, (_, n) =>
    session(`s${n}`, { created_at: n, error_message: "disk full" }),
  );
  const journal = await workspace({ sessions, fixes: [fix("s0", "prune images")] });
  expect(idsOf(await findSimilarSessions(journal, "Disk full!", {}, 3))).toEqual(["s0", "s39", "s38"]);
});

test("recall gives the project's lessons, and a rare word counts for more", async () => {
  const journal = await workspace({
    sessions: [
      ...["a", "b", "c"].map((id) => session(id, { title: "crash", created_at: 9 })),
      session("rare", { title: "leap year" }),
      session("chained", { chain: { files: [], causeFile: "src/clock.ts" } }),
      session("unsolved", { title: "leap crash" }),
      session("elsewhere", { title: "leap crash", project_id: "blog" }),
      ...["d", "e", "f"].map((id) => session(id, { title: "crash" })),
    ],
    fixes: [...["a", "b", "c", "elsewhere"].map((id) => fix(id, "retry")), fix("unsolved", "pray", false)],
  });
  await insertEntry(journal, fix("rare", "use UTC"));
  const recalled = await recallSessions(journal, "shop", ["crash", "leap", "unheard"], 10);
  expect(idsOf(recalled)).toEqual(["rare", "c", "b", "a"]);
  expect(recalled[0].session.fixes).toMatchObject([{ description: "use UTC" }]);
  expect(await recallSessions(journal, "shop", ["clock"], 10)).toMatchObject([
    { session: { chain: { causeFile: "src/clock.ts" } } },
  ]);
});

test("the SQL functions answer for the transaction's tenant, whatever lexemes they are given", async () => {
  const stranger = await workspace({ sessions: [session("own")] });
  const theirs = `'${large.workspaceId.slice(-5)}timeout.t'`;
  const calls = [
    `select * from search_matches('session', array[${theirs}]::tsquery[], 5)`,
    `select * from search_known(array[${theirs}]::tsquery[])`,
    `select * from search_closest('session', array[${theirs}]::tsquery[], '{1}', null, ${theirs}, ${theirs}, 5)`,
    "select 1 where journal_hits('{s0000}', 1, 10) ->> 0 is not null",
  ];
  for (const call of calls) {
    expect(await query(large, call), call).not.toEqual([]);
    expect(await query(stranger, call), call).toEqual([]);
    expect(await query({ workspaceId: "" }, call), call).toEqual([]);
    await expect(asAccounts(settings, (db) => [db.execute(sql.raw(call))])).rejects.toThrow("42501");
  }
  expect(await query(stranger, "select id from search_matches('session', array['!nothing']::tsquery[], 5)")).toEqual([
    { id: "own" },
  ]);
  await expect(query(stranger, "select search_sample('session')")).rejects.toThrow("42501");
});

test("the functions' owner can use the index of words", async () => {
  const statements = ["set local enable_seqscan = off", "explain select from search_index where words @@ 'a'::tsquery"];
  const [, plan] = await backend.transact(
    statements.map((query) => ({ query, params: [] })),
    [],
  );
  expect(plan.rows.join()).toContain("search_index_by_word");
});

test("another tenant's sessions change no score", async () => {
  const journal = await workspace({ sessions: MANY.slice(0, 30) });
  const ask = () => searchSessions(journal, `${reading("field3")} again`, {}, PAGE);
  const before = await ask();
  expect(before.how).toBe("closest");
  await workspace({ sessions: MANY.slice(0, 200).map((one) => ({ ...one, error_message: "field3 again" })) });
  expect(await ask()).toEqual(before);
});

test("a deleted session leaves no words", async () => {
  const journal = await workspace({ sessions: [session("gone")], fixes: [fix("gone", "walrus")] });
  expect(JSON.stringify(await query(journal, "select words from search_index"))).toContain("walrus");
  await deleteSession(journal, "gone");
  expect(await query(journal, "select words from search_index")).toEqual([]);
});

test("a forgotten error leaves no row, and a late summary does not bring it back", async () => {
  const journal = await workspace();
  const save = (seq: number, record) =>
    saveSummaries(
      settings,
      { ...journal, projectId: "shop" },
      { seq, errors: [buildSummary("v2:a", record, undefined)] },
    );
  const record = applyEvent(undefined, sighted({ headline: "No walrusTusk" }));
  await save(1, record);
  expect(JSON.stringify(await query(journal, "select words from search_index"))).toContain("#tusk.");
  await save(3, undefined);
  await save(2, record);
  expect(await query(journal, "select 1 from search_index")).toEqual([]);
});

test("a session with more words than an index row holds is stored, and its later fix is found", async () => {
  let next = 0;
  const letter = (n: number) => String.fromCodePoint(0x10d0 + (n % 32));
  const word = (n: number) =>
    [1, 32, 1_024, 32_768]
      .map((unit) => letter(Math.floor(n / unit)))
      .join("")
      .repeat(6);
  const noise = () => Array.from({ length: 3_900 }, () => word(next++)).join(" ");
  const huge = session("huge", { stack_trace: `${noise()} lastframe` });
  const journal = await workspace({ sessions: [huge] });
  for (let n = 0; n < 5; n++)
    await insertEntry(journal, {
      id: `c${n}`,
      session_id: "huge",
      author: "ana",
      command: "make",
      output: noise(),
      ran_at: 0,
    });
  await insertEntry(journal, fix("huge", "walrus"));
  const before = { ...huge, updated_at: 6 };
  expect(await replaceSession(journal, before, { ...before, title: "otter", updated_at: 7 })).toBe(true);
  expect((await searchSessions(journal, "otter walrus lastframe", {}, PAGE)).how).toBe("every word");
  expect(await findSimilarSessions(journal, noise(), {}, 5)).toEqual([]);
});
