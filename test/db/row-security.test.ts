import { join } from "node:path";
import { sql } from "drizzle-orm";
import { getTableConfig, PgTable } from "drizzle-orm/pg-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deletedName } from "../../src/core/accounts/audit.ts";
import { buildSummary } from "../../src/core/insights/summary.ts";
import { SessionRow } from "../../src/core/journal/rows.ts";
import { applyEvent } from "../../src/core/memory/record.ts";
import { ensureMember } from "../../src/db/accounts.ts";
import { insertKey } from "../../src/db/api-keys.ts";
import { recordAudit } from "../../src/db/audit.ts";
import { deleteUser, markProjectDeleted, markUserDeleted, purgeProject } from "../../src/db/deletion.ts";
import { saveMemoryEvents, saveProjects } from "../../src/db/deliveries.ts";
import { saveHandovers } from "../../src/db/errors/handovers.ts";
import { listErrors } from "../../src/db/errors/list.ts";
import { saveSummaries } from "../../src/db/errors/summaries.ts";
import { savePreset } from "../../src/db/journal/presets.ts";
import { insertEntry, insertSession } from "../../src/db/journal/sessions.ts";
import { saveResignings } from "../../src/db/memory-events.ts";
import { insertGrant } from "../../src/db/oauth.ts";
import * as schema from "../../src/db/schema/index.ts";
import { clearSignIns } from "../../src/db/sign-in.ts";
import { measureStorage } from "../../src/db/storage.ts";
import { changeRoster, insertTeam, readRoster } from "../../src/db/teams.ts";
import { asAccounts, asTenant } from "../../src/db/transaction.ts";
import { startBridge } from "../../src/host/database/bridge.ts";
import { openEmbedded } from "../../src/host/database/embedded.ts";
import { migrateServer } from "../../src/host/database/migrate.ts";
import { bridgeBindings } from "../../src/host/database/program.ts";
import { openServer } from "../../src/host/database/server.ts";
import { scratchFolder } from "../host/package-root.ts";
import { REPOSITORY } from "../support/cli.ts";
import { reported, sighted } from "../support/events.ts";
import { SERVER_URL, scratchDatabase } from "../support/scratch-database.ts";

const TABLES = Object.values(schema).flatMap((table) => (table instanceof PgTable ? [getTableConfig(table).name] : []));
const STORED_TABLES = [
  "projects",
  "memory_events",
  "debug_logs",
  "outcomes",
  "workspace_limits",
  "storage_use",
  "error_summaries",
  "summarised_projects",
  "daily_counts",
  "search_index",
  ...TABLES.filter((table) => table.startsWith("journal_")),
];
const TENANT_TABLES = [
  ...STORED_TABLES,
  "users",
  "workspaces",
  "memberships",
  "api_keys",
  "grants",
  "audit_events",
  "tombstones",
];

const SEEN = { seq: 1, errors: [buildSummary("v1:a", applyEvent(undefined, sighted()), undefined)] };
const GONE = { seq: 99, errors: [buildSummary("v1:a", undefined, undefined)] };

let settings: ReturnType<typeof bridgeBindings>;
let ours: Awaited<ReturnType<typeof populate>>;
let theirs: typeof ours;
const cleanUps = [];

async function openBackend() {
  if (!SERVER_URL) {
    const folder = scratchFolder();
    cleanUps.push(folder.remove);
    return openEmbedded(join(folder.path, "postgres"), REPOSITORY);
  }
  const database = await scratchDatabase();
  cleanUps.push(database.drop);
  await migrateServer(database.url, REPOSITORY);
  return openServer(database.url);
}

/** A workspace with one row in every table, or two of each kind of event. */
async function populate(name: string) {
  const { user, workspaceId } = await ensureMember(settings, `${name}@example.com`);
  await insertKey(settings, { id: name, hash: name, workspaceId, userId: user.id, scopes: [] }, { actor: name });
  await insertGrant(settings, { id: name, user, workspaceId, client: { id: name }, scopes: [], resource: name });
  const project = { id: "prj", name, aliases: [] };
  await saveProjects(settings, [{ seq: 2, event: { type: "project_saved", workspaceId, project, at: 0 } }]);
  await saveProjects(settings, [{ seq: 3, event: { type: "limits_saved", workspaceId, limits: { daily: "1" } } }]);
  await asAccounts(settings, (db) => [db.insert(schema.tombstones).values({ workspaceId, id: "prj_gone" })]);
  const events = [sighted({ workspaceId }), reported({}, { workspaceId })].map((event, seq) => ({ seq, event }));
  await saveMemoryEvents(settings, events, SEEN);
  await saveSummaries(settings, { workspaceId, projectId: "prj" }, SEEN, { isLast: true });
  const journal = { settings, workspaceId };
  const row = { id: name, session_id: name, author: name, created_at: 0, updated_at: 0, ran_at: 0 };
  await insertSession(journal, {
    ...SessionRow.parse({ ...row, title: name, status: "open" }),
    author: name,
    project_id: "prj",
  });
  await insertEntry(journal, { ...row, description: name, worked: true });
  await insertEntry(journal, { ...row, command: name });
  await savePreset(journal, { ...row, name, query: name, limit: 1 });
  return { workspaceId, project, events };
}

function session(id: string, author: string) {
  const row = SessionRow.parse({ id, title: id, status: "open", created_at: 0, updated_at: 0 });
  return { ...row, author, project_id: "prj" };
}

const query = async (workspaceId: string, text: string) =>
  (await asTenant(settings, workspaceId, (db) => [db.execute(sql.raw(text))]))[0].rows;

const listed = ({ workspaceId }) => listErrors({ settings, workspaceId }, { limit: 9 });

beforeAll(async () => {
  const backend = await openBackend();
  const bridge = await startBridge(backend, "secret", 0);
  cleanUps.push(
    () => backend.close(),
    () => bridge.close(),
  );
  settings = bridgeBindings(bridge.port, "secret");
  [ours, theirs] = [await populate("ours"), await populate("theirs")];
});
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

test("every table forces row-level security, under roles that cannot bypass it", async () => {
  const forced = await query(
    "",
    "select relname from pg_class where relnamespace = 'public'::regnamespace and relkind = 'r' and relrowsecurity and relforcerowsecurity",
  );
  expect(forced.map(({ relname }) => relname).sort()).toEqual(TABLES.toSorted());
  expect(
    await query(
      "",
      "select rolname from pg_roles where rolname like 'dejabug\\_%' and not (rolsuper or rolbypassrls or rolcanlogin) order by 1",
    ),
  ).toEqual([{ rolname: "dejabug_accounts" }, { rolname: "dejabug_tenant" }]);
});

test.each(TENANT_TABLES)(
  "a query on %s with no filter sees one workspace's rows, and with no workspace none",
  async (table) => {
    const rows = await query(ours.workspaceId, `select * from ${table}`);
    // The index has a row for the session and one for the error.
    expect(rows).toHaveLength(table === "memory_events" || table === "search_index" ? 2 : 1);
    expect(JSON.stringify(rows)).not.toMatch(new RegExp(`theirs|${theirs.workspaceId}`));
    expect(await query("", `select * from ${table}`)).toEqual([]);
  },
);

test("a tenant can write into no other workspace, and cannot rewrite history or its own keys", async () => {
  for (const statement of [
    `insert into memory_events values ('${theirs.workspaceId}', 'prj', 9, '{}')`,
    `update projects set workspace_id = '${theirs.workspaceId}', id = 'moved'`,
    "delete from memory_events",
    `insert into tombstones (workspace_id, id) values ('${ours.workspaceId}', 'prj')`,
    "select purge_project('prj', 10)",
    "select unname_user('author', 'author@example.com', 10)",
    "select delete_user('author')",
    "update api_keys set revoked_at = null",
  ]) {
    await expect(query(ours.workspaceId, statement), statement).rejects.toThrow("42501");
  }
});

test.each(TABLES.filter((table) => !TENANT_TABLES.includes(table)))("a tenant cannot read %s at all", async (table) => {
  await expect(query(ours.workspaceId, `select * from ${table}`)).rejects.toThrow("42501");
});

test.each(["delete from audit_events", "update audit_events set actor = ''"])("no role can %s", async (statement) => {
  await expect(query(ours.workspaceId, statement)).rejects.toThrow("42501");
  await expect(asAccounts(settings, (db) => [db.execute(sql.raw(statement))])).rejects.toThrow("42501");
});

test.each(STORED_TABLES)("the accounts role cannot read %s", async (table) => {
  await expect(asAccounts(settings, (db) => [db.execute(sql.raw(`select * from ${table}`))])).rejects.toThrow("42501");
});

test("forgetting deletes what its own tombstone names, and nothing of another workspace's", async () => {
  const [mine, other] = [await populate("forgetful"), await populate("bystander")];
  const eventsOf = ({ workspaceId }) => query(workspaceId, "select project_id, event from memory_events order by seq");
  const before = await eventsOf(other);
  const [{ project_id: projectId, event }] = await eventsOf(mine);

  await query(mine.workspaceId, `select forget_error('${projectId}', 2)`);
  expect(await eventsOf(mine)).toHaveLength(before.length);
  const tombstone = {
    type: "forgotten",
    workspaceId: mine.workspaceId,
    projectId,
    signature: event.signature,
    by: event.by,
    at: 1,
  };
  await saveMemoryEvents(settings, [{ seq: 99, event: tombstone }], GONE);
  expect(await eventsOf(mine)).toMatchObject([{ event: { type: "forgotten" } }]);
  expect(await query(mine.workspaceId, "select seq from debug_logs union all select seq from outcomes")).toEqual([]);
  expect(await eventsOf(other)).toEqual(before);

  await saveMemoryEvents(settings, mine.events, SEEN);
  expect(await listed(mine)).toEqual([]);
  expect(await listed(other)).toMatchObject([{ headline: "Error" }]);
  expect(await query(mine.workspaceId, "select errors, answers from daily_counts")).toEqual([
    { errors: 0, answers: 0 },
  ]);
});

test("a tenant can change only its own events, only to a later signature version, and only in what that changes", async () => {
  const [mine, other] = [await populate("resigning"), await populate("neighbour")];
  const [{ seq, event }] = mine.events;
  const firstOf = async ({ workspaceId }) =>
    (await query(workspaceId, "select event from memory_events order by seq limit 1"))[0].event;
  const resign = (by, fields) => saveResignings(settings, { ...event, workspaceId: by.workspaceId }, [{ seq, fields }]);
  const [before, untouched] = [await firstOf(mine), await firstOf(other)];

  await resign(mine, { signature: "v1:b", text: "rewritten" });
  await resign({ workspaceId: "" }, { signature: "v2:b" });
  expect(await firstOf(mine)).toEqual(before);
  await resign(mine, { signature: "v2:b", headline: "Chosen again", by: { id: "x", email: "x@example.com" }, at: 5 });
  await resign(mine, { signature: "v2:c" });
  expect(await firstOf(mine)).toEqual({ ...before, signature: "v2:b", headline: "Chosen again" });
  expect(await query(mine.workspaceId, "select signature from debug_logs")).toEqual([{ signature: "v2:b" }]);
  expect(await firstOf(other)).toEqual(untouched);
});

test("the list of errors, which runs as the owner, gives only the tenant's whatever it is asked", async () => {
  const list = "select signature from search_matches('error', array['!nothing']::tsquery[], 9)";
  expect(await query(ours.workspaceId, list)).toEqual([{ signature: "v1:a" }]);
  expect(await query("", list)).toEqual([]);
});

test("an error too far down the list to be walked to is found by its words, in one workspace alone", async () => {
  const [mine, other] = [await populate("deep"), await populate("shallow")];
  const errors = Array.from({ length: 300 }, (_, at) =>
    buildSummary(`v1:${at}`, applyEvent(undefined, sighted({ headline: at < 3 ? "rare" : "common", at })), undefined),
  );
  for (const { workspaceId } of [mine, other])
    await saveSummaries(settings, { workspaceId, projectId: "prj" }, { seq: 1, errors });
  const found = await listErrors({ settings, workspaceId: mine.workspaceId }, { words: ["rar"], limit: 2 });
  expect(found.map(({ signature }) => signature)).toEqual(["v1:2", "v1:1"]);

  const theirs = `select 1 from search_matches('error', array['''${other.workspaceId.slice(-5)}#rare'':*']::tsquery[], 1)`;
  expect(await query(other.workspaceId, theirs)).toHaveLength(1);
  expect(await query(mine.workspaceId, theirs)).toEqual([]);
});

test("a batch of fixes handed over is counted once, in its own workspace, and dropped if that is gone", async () => {
  const { workspaceId } = await populate("handing");
  for (const at of [1, 1, 2, 1]) await saveHandovers(settings, { workspaceId, projectId: "prj" }, { count: 3, at });
  await saveHandovers(settings, { workspaceId: "ws_gone", projectId: "prj" }, { count: 3, at: 1 });
  const counted = (id: string) => query(id, "select handovers from daily_counts");
  expect(await counted(workspaceId)).toEqual([{ handovers: 6 }]);
  expect(await counted(theirs.workspaceId)).toEqual([{ handovers: 0 }]);
  expect(await counted("ws_gone")).toEqual([]);
});

test("a deleted project takes no late delivery or session, and another workspace's of the same id is untouched", async () => {
  const { workspaceId, project, events } = await populate("deleting");
  await markProjectDeleted(settings, workspaceId, { id: "prj", name: "shop" }, "operator");
  await expect(purgeProject(settings, theirs.workspaceId, "prj")).rejects.toThrow("42501");
  await expect.poll(() => purgeProject(settings, workspaceId, "prj")).toBe(true);

  await saveMemoryEvents(settings, events, SEEN);
  await saveHandovers(settings, { workspaceId, projectId: "prj" }, { count: 1, at: 1 });
  await saveProjects(settings, [{ seq: 9, event: { type: "project_saved", workspaceId, project, at: 0 } }]);
  await expect(insertSession({ settings, workspaceId }, session("late", "a"))).rejects.toThrow("just been deleted");
  for (const table of STORED_TABLES.filter(
    (each) => !["workspace_limits", "storage_use", "journal_presets"].includes(each),
  )) {
    expect(await query(workspaceId, `select 1 from ${table}`), table).toEqual([]);
    expect(await query(theirs.workspaceId, `select 1 from ${table}`), table).not.toEqual([]);
  }
});

test("a deleted user's late event, session and audit entry arrive without their address", async () => {
  const { workspaceId } = await ensureMember(settings, "stays@example.com", "stays");
  const { user } = await ensureMember(settings, "goes@example.com");
  await expect(deleteUser(settings, user.id)).rejects.toThrow("42501");
  await markUserDeleted(settings, workspaceId, user, "operator");

  await saveMemoryEvents(settings, [{ seq: 1, event: sighted({ workspaceId, by: user }) }], SEEN);
  await insertSession({ settings, workspaceId }, session("late", user.email));
  await recordAudit(settings, { workspaceId, actor: user.email, action: "error_forgotten", subject: "prj" });
  const names = await query(
    workspaceId,
    `select event #>> '{by,email}' as name from memory_events union all select author from journal_sessions
     union all select actor from audit_events where subject = 'prj'`,
  );
  expect(names).toEqual(Array(3).fill({ name: deletedName(user.id) }));
});

test("a change to a team that reaches Postgres late changes nothing", async () => {
  const { user } = await ensureMember(settings, "late@example.com", "late");
  const roster = await readRoster(settings, "late");
  const change = { type: "remove", member: { ...user, role: "owner" } };
  expect(await changeRoster(settings, { ...roster, staleAt: "2020-01-01" }, user, change)).toBe(false);
  expect(await changeRoster(settings, roster, user, change)).toBe(true);
});

test("delivering again adds nothing, and a late event does not undo a newer one", async () => {
  const { workspaceId, project, events } = ours;
  await saveMemoryEvents(settings, events, SEEN);
  await saveProjects(settings, [
    { seq: 1, event: { type: "project_saved", workspaceId, project: { ...project, name: "old" }, at: 0 } },
  ]);
  const counts = ["memory_events", "debug_logs", "outcomes"].map(
    (table) => `(select count(*)::int from ${table}) as ${table}`,
  );
  expect(await query(workspaceId, `select name, ${counts} from projects`)).toEqual([
    { name: "ours", memory_events: 2, debug_logs: 1, outcomes: 1 },
  ]);
  expect(await query(workspaceId, "select errors, answers from daily_counts")).toEqual([{ errors: 1, answers: 1 }]);
});

test("a browser that was signed out everywhere, after its request began, gets no key", async () => {
  const { user, workspaceId } = await ensureMember(settings, "late@example.com");
  const make = (id: string) =>
    insertKey(settings, { id, hash: id, workspaceId, userId: user.id, scopes: [] }, { actor: id, signedIn: user });
  expect(await make("before")).toBe(true);
  await clearSignIns(settings, user.id);
  expect(await make("after")).toBe(false);
});

test("what a workspace stores is counted as it is added, changed and deleted", async () => {
  const { workspaceId } = await populate("measured");
  const counted = ["projects", "memory_events", ...TABLES.filter((table) => table.startsWith("journal_"))];
  const rows = counted.map((table) => `select r::text from ${table} r`).join(" union all ");
  async function expectExact() {
    const [{ own }] = await query(workspaceId, `select sum(octet_length(r) + 500)::int as own from (${rows}) rows`);
    expect(await measureStorage(settings, workspaceId)).toEqual({ own, otherTeams: 0 });
  }
  await expectExact();
  await Promise.all(["a", "b", "c"].map((id) => insertSession({ settings, workspaceId }, session(id, id))));
  await query(workspaceId, "update journal_sessions set description = repeat('é', 5000)");
  await expectExact();
  await markProjectDeleted(settings, workspaceId, { id: "prj", name: "shop" }, "operator");
  await expect.poll(() => purgeProject(settings, workspaceId, "prj")).toBe(true);
  await expectExact();
});

test("the teams that one user made are measured together, unless one has a limit of its own", async () => {
  const { user } = await ensureMember(settings, "founder@example.com");
  for (const slug of ["first", "second", "third"]) await insertTeam(settings, slug, user);
  const ids = [];
  for (const slug of ["first", "second", "third", "operators", undefined]) {
    const { workspaceId } = await ensureMember(settings, user.email, slug);
    await insertSession({ settings, workspaceId }, session("one", "a"));
    ids.push(workspaceId);
  }
  async function countOthers() {
    const measured = await Promise.all(ids.map((id) => measureStorage(settings, id)));
    return measured.map(({ own, otherTeams }) => otherTeams / own);
  }
  expect(await countOthers()).toEqual([2, 2, 2, 0, 0]);
  await saveProjects(settings, [
    { seq: 1, event: { type: "limits_saved", workspaceId: ids[2], limits: { storage: "9GB" } } },
  ]);
  expect((await countOthers()).slice(0, 2)).toEqual([1, 1]);

  // Otherwise a creator whom the team has removed could use up its room.
  await asAccounts(settings, (db) => [db.execute(sql`delete from memberships where workspace_id = ${ids[0]}`)]);
  expect((await countOthers()).slice(0, 2)).toEqual([0, 1]);
});
