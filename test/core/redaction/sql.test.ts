// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are samples of source code
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { REDACTED } from "../../../src/core/redaction/detector.ts";
import { redact } from "../../../src/core/redaction/redact.ts";

/** What must go is between ‹ and ›. */
const MARKED = [
  "insert into `users` (`name`, `pin`) values (‹'ann', 4821›) - ER_DUP_ENTRY",
  "INSERT INTO users VALUES (‹1, 'O''Brien :)', now()), (2, 'b', NULL›) RETURNING id",
  "INSERT INTO users (name) VALUES (‹'ann'›) ON DUPLICATE KEY UPDATE name = VALUES(name), pin = ‹12›",
  "INSERT INTO users (name, bio)\nVALUES\n  (‹'ann', 'first›\n‹second'),›\n  ‹('bob', ''›);",
  "sql: 'INSERT INTO users (name) VALUES (‹\\'ann\\'›)',",
  "LINE 1: ...ame, pin) VALUES (‹'ann', 'plu...›\n                 ^\n    at run (db.js:1:1)\n  })",
  "(Connection: mysql, SQL: insert into `users` (`name`, `bio`) values (‹O'Brien, hi :) there, 1›))",
  '(Connection: pgsql, SQL: insert into "users" ("name") values (‹ann›) returning "id")',
  "(SQL: update `users` set `name` = ‹Ann Lee, Jr›, `users`.`seen` = ‹2026-01-01 10:00:00› where `id` = ‹7›)",
  "(Connection: mysql, SQL: select * from `a` join `b` on `a`.`id` = `b`.`id` where `code` = ‹plum› limit 1)",
  "UPDATE users SET name = '‹ann›', pin=‹4821› WHERE lower(city) LIKE '‹%york%›' AND id IN (‹1, 2›)",
  "select * from users\n where name = lower('‹Ann›')\n   and born between '‹1990›' and '‹1991›'",
  'SELECT "a"."id" FROM "a" JOIN "b" ON "a"."id" = "b"."id" WHERE "a"."name" = \'‹ann›\' LIMIT 1',
  "DELETE FROM users WHERE name = \"‹ann›\" OR id IN (SELECT id FROM bans WHERE why <> '‹spam›')",
  '{"query":"SELECT *\\nFROM users\\nWHERE name = \'‹ann›\'","ms":4}',
  "[SQL: INSERT INTO account (name, pin) VALUES (?, ?)]\n[parameters: (‹'ann', 'plum-88'›)]\n(Background on this error)",
  "[parameters: {'name': '‹ann›', 'born': ‹datetime.date(1990, 1, 2)›, 'note': None}]",
  "[parameters: [‹('ann', 1), ('bob', 2)›]]",
  "INSERT INTO users (name) VALUES (%s)\n[generated in 0.00012s] (‹'ann',›)",
  'INSERT INTO "users" ("name", "pin") VALUES ($1, $2)  [["name", "‹ann›"], ["pin", ‹4821›]]',
  'Failed query: insert into "users" ("id", "name") values (default, $1)\nparams: ‹ann,plum-88›\n    at run (db.js:1:1)',
  'Query: SELECT id FROM users WHERE name = $1\nParams: [‹"ann",1›]',
  "  sql: 'INSERT INTO users (name, pin) VALUES ($1,$2);',\n  parameters: [\n    ‹'ann',›\n    ‹4821›\n  ],\n  fields: { name: '‹ann›' }",
  "{ bindings: [ ‹'ann'› ], sql: 'select * from users where name = ?' }",
  "executing 'INSERT INTO users (name) VALUES (?)' with params [‹\"ann\"›]:",
  "(0.002) SELECT id FROM users WHERE name = %s; args=(‹'ann',›)",
  "execute <unnamed>: SELECT id FROM users WHERE name = $1\nDETAIL:  parameters: $1 = '‹ann›', $2 = '‹4821›'",
  "[Parameters=[@p0='‹ann›' (Size = 40), @p1='‹4821›'], CommandType='Text']\nINSERT INTO [Users] VALUES (@p0, @p1);",
  "==>  Preparing: select * from users where name = ?\n==> Parameters: ‹ann(String), 1(Integer)›",
  "binding parameter [1] as [VARCHAR] - [‹ann›]",
  "DETAIL:  Key (lower(name::text), shop_id)=(‹ann :), 7›) already exists.",
  "detail: 'Key (shop_id)=(‹7›) is not present in table \"shops\".',",
  "DETAIL:  Failing row contains (‹7, O'Brien (Jr, null›).",
  'CONTEXT:  COPY users, line 2: "‹7,ann›"',
  "Duplicate entry '‹Ann' s-7›' for key 'users.name_unique'",
  "Incorrect integer value: '‹ann›' for column 'pin' at row 1",
  "for the right syntax to use near 'Brien'‹, 'plum-88')›' at line 1",
  "The duplicate key value is (‹ann, 7›).",
  'E11000 duplicate key error collection: shop.users index: name_1 dup key: { name: "‹ann›", shop: ‹7› }',
  "keyValue: { name: '‹ann›' }",
];
const unmarked = (marked: string) => marked.replace(/[‹›]/g, "");

describe.each(MARKED)("%s", (marked) => {
  test.each(["\n", "\r\n"])("loses its values and keeps its names, with %j", (lineEnd) => {
    const text = marked.replaceAll("\n", lineEnd);
    expect(redact(unmarked(text))).toBe(text.replace(/‹.*?›/g, REDACTED));
  });

  test("has one signature whatever the values", () => {
    const other = marked.replace(/‹.*?›/g, (value) => value.replace(/ann|plum/gi, "carla").replace(/\d/g, "35"));
    const [one, two] = [marked, other].map((each) => recognise(`Error: ${unmarked(each)}`).errors[0].signature);
    expect(two).toBe(one);
  });
});

test.each([
  "INSERT INTO users (a, b, c, d, e) VALUES (?, $2::text, :name, %(name)s, DEFAULT)",
  "db.query(`SELECT * FROM users WHERE name = '${name}' AND id = ${id}`);",
  "SELECT date_trunc('day', at) FROM orders WHERE a.id = b.id AND note IS NULL LIMIT 10",
  "dup key: { name: null }",
  "Duplicate entry '' for key 'name'",
  "    at Function.values (<anonymous>)",
  "ValueError: Length of values (3) does not match length of index (4)",
  "E    +  where False = 'cart'.startswith('x')",
  "apt-get update && helm install --set replicas=2",
  "Please select a file from the list, retries=3",
  "spawn git ENOENT { args: [ 'status' ], params: { id: 7 } }",
])("there is no value in %s", (text) => expect(redact(text)).toBe(text));

test("redacting any mix of them twice changes nothing more, and keeps every line", () => {
  const slice = fc
    .tuple(fc.constantFrom(...MARKED.map(unmarked)), fc.nat(40), fc.nat(160))
    .map(([text, start, length]) => text.slice(start < 20 ? 0 : start, start + length));
  const syntax = fc.constantFrom(..."'|\"|\\|\n|\r\n| |(|)|[|]|, |%27|%40|ann@acme.io|219-09-9999".split("|"));
  fc.assert(
    fc.property(fc.array(fc.oneof(slice, syntax), { maxLength: 12, size: "max" }), (pieces) => {
      const text = pieces.join("");
      const redacted = redact(text);
      expect(redact(redacted)).toBe(redacted);
      expect(redacted.split("\n")).toHaveLength(text.split("\n").length);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
