import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pg_trgm } from "@electric-sql/pglite/contrib/pg_trgm";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { CHARS } from "../../src/core/journal/rows.ts";
import { splitNames } from "../../src/core/search/words.ts";
import { rowsOf } from "../dashboard/lists-support.ts";
import { REPOSITORY } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { dataFolderOf, startOn } from "./support/released.ts";
import { needsSqlite } from "./support/storage.ts";
import { journalUser } from "./support.ts";

const shop = { project: "shop" };

const thrown = (home: string, line: number) =>
  [
    "RangeError: the parcel is over its weight limit",
    `    at weighParcel (${home}/shop/src/shipping/scales.js:${line}:11)`,
    `    at ConfirmOrderButton (${home}/shop/src/checkout/confirm.js:${line + 9}:5)`,
  ].join("\n");
const failedTest = (got: number) => `=================================== FAILURES ===================================
_________________________ test_refund_rounds_half_even _________________________

    def test_refund_rounds_half_even():
>       assert refund(2.5) == 2
E       assert ${got} == 2
E        +  where ${got} = refund(2.5)

tests/test_billing.py:8: AssertionError
=========================== short test summary info ============================
FAILED tests/test_billing.py::test_refund_rounds_half_even - assert ${got} == 2`;

/** Lines that share no word with each other, as a build's output seldom does. */
const noise = (from: number, lines: number) =>
  Array.from({ length: lines }, (_, at) => {
    const name = (from + at).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit]);
    return `Compiling crate${name} from workspace${name} with feature${name}`;
  }).join("\n");
const frames = Array.from({ length: 60 }, (_, at) => `    at layer${at} (/opt/node_modules/pkg${at}/index.js:1:1)`);
const LONG_LOG = [noise(0, 155), thrown("/home/ben", 40), ...frames, noise(200, 155)].join("\n");

const [PARCEL, REFUND] = [/parcel/i, /refund|assert/i];
const QUERIES = {
  "its path": ["src/shipping/scales.js", PARCEL],
  "the path of an outer frame": ["checkout/confirm.js", PARCEL],
  "its path on another machine": ["/Users/ben/work/store/src/shipping/scales.js:40:11", PARCEL],
  "its test's name": ["test_refund_rounds_half_even", REFUND],
  "its test's id": ["tests/test_billing.py::test_refund_rounds_half_even", REFUND],
  "one part of a name": ["button", PARCEL],
  "two parts of a name": ["OrderButton", PARCEL],
  "the start of a name": ["ConfirmOrder", PARCEL],
  "its trace from another machine": [thrown("/home/ben", 40), PARCEL],
  "another failure of its test": [failedTest(7), REFUND],
  "a log of the longest length, with the trace in its middle": [LONG_LOG, PARCEL],
} as const;

describe("one team's errors", () => {
  const team = unique("team");
  let gateway: Awaited<ReturnType<typeof launchGateway>>;
  let dev: Awaited<ReturnType<typeof journalUser>>;
  let reader: Awaited<ReturnType<typeof person>>;
  const page = async (list: string, q: string) =>
    rowsOf(await reader.open(`/w/${team}/${list}?${new URLSearchParams({ q })}`));

  beforeAll(async () => {
    gateway = await launchGateway();
  });
  afterAll(() => gateway.remove());

  // A client lasts for one test, and the first also stores what they all read.
  beforeEach(async () => {
    dev = await journalUser({ gateway, team });
    if (reader) return;
    reader = await person({ gateway, team });
    // Fixes are in one project and sessions in another, so that neither is found through the other.
    const errors = { Parcel: thrown("/srv", 12), Refund: failedTest(3), Coupon: trace("amount") };
    for (const [title, text] of Object.entries(errors)) await dev.teach(text, `Fix ${title}`, shop);
    for (const [title, stack_trace] of Object.entries(errors)) await dev.start({ title, stack_trace, project: "blog" });
    await expect.poll(() => page("errors", "")).toHaveLength(6);
  });

  test.for(Object.entries(QUERIES))("an error is found by %s", async ([, [query, expected]]) => {
    const one = [expect.stringMatching(expected)];
    const { results, notes } = await dev.call("search_sessions", { query });
    expect([results.map(({ title }) => title), notes]).toEqual([one, undefined]);
    expect((await dev.recall(query, shop))[0].fix.text).toMatch(expected);
    expect(await page("sessions", query)).toEqual(one);
    // Both projects have the error. A browser's search box sends a pasted text as one line.
    for (const q of [query, query.replaceAll("\n", " ")]) expect(await page("errors", q)).toEqual([...one, ...one]);
  });

  test("that log is nearly as long as a query may be, and its session is found from a search box too", async () => {
    expect(LONG_LOG.length).toBeGreaterThan(0.9 * CHARS.long);
    expect(await page("sessions", LONG_LOG.replaceAll("\n", " "))).toEqual([expect.stringMatching(PARCEL)]);
  });

  test("the list of errors finds a headline that a pasted text quotes, where no error is recognised", async () => {
    const pasted = `${noise(0, 100)} rangeerror the parcel is over its weight limit ${noise(200, 100)}`;
    expect(await page("errors", pasted.replaceAll("\n", " "))).toEqual(Array(2).fill(expect.stringMatching(PARCEL)));
    expect(await page("errors", pasted.replace("weight limit", ""))).toEqual([]);
  });

  test("find_similar_errors and a lookup's `similar` name the same errors", async () => {
    const asked = {
      [thrown("/home/ben", 40).replace("weight", "size")]: 1,
      [LONG_LOG.replace("weight", "size")]: 1,
      [failedTest(7).replaceAll("assert 7 == 2", "TypeError: refund() takes no arguments")]: 1,
      [trace("rate")]: 1,
      "RangeError: the limit of retries was reached while the queue was draining": 0,
    };
    for (const [error_message, count] of Object.entries(asked)) {
      const { similar } = await dev.lookup(error_message, shop);
      const { results } = await dev.call("find_similar_errors", { error_message });
      expect(similar, error_message).toHaveLength(count);
      expect(results.map(({ session }) => `Fix ${session.title}`)).toEqual(similar.map(({ fix }) => fix.text));
    }
  });

  test("a session whose error is in the middle of a long log is similar to that error", async () => {
    const other = await journalUser({ gateway });
    const id = await other.start({ stack_trace: LONG_LOG });
    const { results } = await other.call("find_similar_errors", { error_message: thrown("/srv", 12) });
    expect(results).toMatchObject([{ session: { id }, similarity: 100 }]);
  });
});

const LIST_TABLES = `
import pathlib, sqlite3, sys
for path in pathlib.Path(sys.argv[1]).glob("objects/*/*.sqlite"):
    for (name,) in sqlite3.connect(path).execute("select name from sqlite_master"):
        print(name)
`;
const listObjectTables = (dataDir: string) =>
  execFileSync("python3", ["-c", LIST_TABLES, dataDir], { encoding: "utf8" }).split("\n");

test("what 0.2.0 stored is found in the new ways, and the object's second index is gone", async (context) => {
  await needsSqlite(context);
  const dataDir = await dataFolderOf(join(REPOSITORY, "test/fixtures/released/0.2.0"), 12);
  const db = await PGlite.create(join(dataDir, "postgres"), { extensions: { pg_trgm } });
  await db.exec(`
    update journal_sessions set description = 'In useConfirmOrderButton' where title = 'A bug';
    update journal_fixes set notes = 'See HTTPRetryQueue' where description like 'Check%'`);
  await db.close();
  expect(listObjectTables(dataDir)).toContain("recall_words");

  const gateway = await startOn(dataDir);
  const dev = await journalUser({ gateway, email: "second@example.com", team: "acme" });
  expect(await dev.recall("fraction", shop)).toMatchObject([{ fix: { text: "Give the rate as a fraction" } }]);
  const titles = async (query: string) => (await dev.call("search_sessions", { query })).results.map((s) => s.title);
  expect(await titles("discount")).toEqual(["A bug"]);
  expect(await titles("OrderButton")).toEqual(["A bug"]);
  expect(await titles("retry queue")).toEqual(["Vouchers crash checkout"]);
  expect(await dev.call("find_similar_errors", { error_message: trace("discount") })).toMatchObject({ found: 1 });
  const reader = await person({ gateway, team: "acme" });
  expect(rowsOf(await reader.open("/w/acme/errors?q=src/cart.mjs+discount"))).toHaveLength(1);
  await gateway.stop();
  expect(listObjectTables(dataDir)).toContain("error_words");
  expect(listObjectTables(dataDir).filter((name) => /recall|unindexed/.test(name))).toEqual([]);
});

test("the migration splits a name as the tokeniser does", async () => {
  const migration = readFileSync(join(REPOSITORY, "migrations/0013_search_index.sql"), "utf8");
  const db = await PGlite.create();
  await db.exec(migration.split("--> statement-breakpoint").find((part) => part.includes('FUNCTION "name_part')));
  const text = "useConfirmOrderButtonGroupItem HTTPError TS2304 base64Encode a1b2c3 A1B2 plain_name aBcDeFgHiJkLmNoPqR";
  const { rows } = await db.query("select tsvector_to_array(name_part_lexemes('', '', $1)) as parts", [text]);
  await db.close();
  expect(rows[0].parts).toEqual(splitNames(text).sort());
  expect(splitNames("useOrderButton TS2304")).toEqual("use useorder order orderbutton button ts 2304".split(" "));
});
