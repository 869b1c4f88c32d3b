import { expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const thrown = (line: string, name = "run") => `${line}\n    at ${name} (/srv/shop/src/${name}.js:3:1)`;

test("a look-alike is offered as similar, and never as the same", async () => {
  const dev = await newUser();
  await dev.teach(trace("amount"), "guard the coupon");
  await dev.teach(thrown("Error: connect ECONNREFUSED 127.0.0.1:5432"), "start Postgres");

  const answer = await dev.lookup(trace("percent"));
  expect(answer).toMatchObject({ state: "unseen", seen_count: 0, next: expect.stringContaining("not this one") });
  expect(answer.fix).toBeUndefined();
  expect(answer.similar).toMatchObject([
    {
      headline: expect.stringContaining("'amount'"),
      file: "cart.mjs",
      author: dev.email,
      state: "confirmed",
      fix: { text: "guard the coupon" },
    },
  ]);
  expect(await dev.debug(trace("percent"))).toMatchObject({
    engine: "evidence",
    fixes: [],
    memory: { similar: answer.similar },
  });
  expect((await dev.lookup(trace("percent"))).similar).toHaveLength(1);
  expect((await dev.lookup(thrown("RangeError: Maximum call stack size exceeded"))).similar).toEqual([]);
  expect((await dev.lookup(trace("percent"), { project: "another" })).similar).toEqual([]);
});

test("a bare message line finds its error first, however many newer ones say nearly the same", async () => {
  const dev = await newUser();
  await dev.teach(trace("amount"), "the oldest fix");
  const names = Array.from({ length: 30 }, (_, n) => `field${"abcdefghij"[n % 10]}${"xyz"[n % 3]}`);
  await Promise.all(
    names.flatMap((name) => [dev.debug(trace(name)), dev.debug(thrown(`Error: amount is too high for ${name}`))]),
  );

  const message = "Cannot read properties of undefined (reading 'amount')";
  for (const line of [
    message,
    `TypeError: ${message}`,
    `Uncaught TypeError: ${message}`,
    `[worker] job failed: ${message}`,
  ]) {
    const { state, similar } = await dev.lookup(line);
    expect([state, similar.length, similar[0].fix?.text], line).toEqual(["unseen", 3, "the oldest fix"]);
  }
});

test.each(['Error: "a" OR b* AND (NEAR -c: ^d', "Error: 注文が見つかりません", "Error: échec du paiement ___"])(
  "%s is searched as text",
  async (line) => {
    const dev = await newUser();
    await dev.teach(thrown(line), "the fix");
    expect((await dev.lookup(line)).similar).toMatchObject([{ fix: { text: "the fix" } }]);
  },
);

test("a log with several failures is answered for each, and each is sighted", async () => {
  const dev = await newUser();
  const [first, second, third] = ["a", "b", "c"].map(
    (name) => `src/${name}.ts(1,1): error TS2304: Cannot find name '${name}'.`,
  );
  await dev.teach(second, "import b");
  const log = [first, second, third].join("\n");

  await dev.debug(log);
  expect(await dev.lookup(log)).toMatchObject({
    state: "seen",
    other_errors: [
      {
        headline: "TS2304: Cannot find name 'b'.",
        state: "confirmed",
        seen_count: 2,
        fix: { text: "import b", author: dev.email },
      },
      { headline: "TS2304: Cannot find name 'c'.", state: "seen" },
    ],
    next: expect.stringContaining("other_errors"),
  });
});
