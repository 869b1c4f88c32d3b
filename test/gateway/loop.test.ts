import { describe, expect, test } from "vitest";
import { clone, failureOf, repository, trace, write } from "../support/projects.ts";
import { afterDoubleSendWindow, CLIENTS, newUser, unique } from "../support/users.ts";

const FIX = "return order.sum - (order.coupon?.amount ?? 0);";

describe.each(CLIENTS)("the %s", (client) => {
  test("takes a real trace from unseen to anti_pattern", async () => {
    const dev = await newUser({ client });
    const root = repository();
    await dev.relay(root);
    const error = failureOf(root);

    expect(await dev.lookup(error)).toMatchObject({
      state: "unseen",
      seen_count: 0,
      failed_fixes: [],
      project: "shop",
    });

    const first = await dev.debug(error);
    expect(first).toMatchObject({
      cached: false,
      engine: "evidence",
      root_cause: null,
      fixes: [],
      memory: { state: "unseen", seen_count: 0 },
      local_files_read: ["src/cart.mjs", "main.mjs"],
      project: "shop",
    });
    expect(first.sources[0].code).toContain("> 2|   return order.sum - order.coupon.amount;");
    expect(await dev.lookup(error)).toMatchObject({ state: "seen", seen_count: 1 });

    await dev.report(first, "worked_modified", { finalFix: FIX });
    const confirmed = await dev.lookup(error);
    expect(confirmed).toMatchObject({
      state: "confirmed",
      seen_count: 1,
      fix: { text: FIX, evidence: "reported", author: dev.email },
    });
    for (let lookups = 0; lookups < 5; lookups++) expect(await dev.lookup(error)).toEqual(confirmed);

    write(root, { "notes.txt": "a change" });
    const again = await dev.debug(error, { expected: "5" });
    expect(again).toMatchObject({ engine: "memory", fixes: [{ rank: 1, text: FIX }], memory: { state: "confirmed" } });
    expect(await dev.lookup(error)).toMatchObject({ state: "unproven", seen_count: 2 });

    write(root, { "notes.txt": "another change" });
    expect(await dev.debug(error, { expected: "five" })).toMatchObject({ engine: "evidence", fixes: [] });
    expect(await dev.lookup(error)).toMatchObject({ state: "anti_pattern", seen_count: 3, fix: { text: FIX } });
  });

  test("shares memory with a teammate's clone at another path", async () => {
    const team = unique("team");
    const [author, teammate] = [await newUser({ team, client }), await newUser({ team, client })];
    const original = repository();
    const copy = clone(original, "copie de travail é");
    await author.relay(original);
    await teammate.relay(copy);

    await author.teach(failureOf(original), FIX);
    expect(await teammate.lookup(failureOf(copy))).toMatchObject({
      state: "confirmed",
      project: "shop",
      fix: { text: FIX, author: author.email },
    });
    expect((await teammate.debug(failureOf(copy))).local_files_read).toContain("src/cart.mjs");
  });
});

describe("a sighting is a return", () => {
  test("once for each state of a checkout, however many calls report it", async () => {
    const dev = await newUser();
    const root = repository();
    await dev.relay(root);
    write(root, { "notes.txt": "the same" });
    await dev.teach(trace(), FIX);

    for (const expected of ["a", "b", "c"]) {
      write(root, { "notes.txt": "the same" });
      await dev.debug(trace(), { expected });
    }
    expect(await dev.lookup(trace())).toMatchObject({ state: "unproven", seen_count: 4 });
  });

  test("only from someone who has had the fix", async () => {
    const team = unique("team");
    const [author, teammate] = [await newUser({ team }), await newUser({ team })];
    await author.teach(trace(), FIX);

    await teammate.lookup(trace());
    expect(await teammate.debug(trace())).toMatchObject({ state_now: "confirmed" });
    await afterDoubleSendWindow();
    expect(await teammate.debug(trace())).toMatchObject({ cached: false, state_now: "unproven" });
  });

  test("never against an action, which each machine needs again", async () => {
    const dev = await newUser();
    await dev.teach(trace(), "Run `docker compose up -d db`");
    for (const expected of ["a", "b", "c"]) await dev.debug(trace(), { expected });
    expect(await dev.lookup(trace())).toMatchObject({ state: "confirmed", fix: { kind: "action" } });
  });
});

test("with no relay, debug_error answers and says what one would add", async () => {
  const answer = await (await newUser()).debug(trace());
  expect(answer).toMatchObject({ project: "default", sources: [], local_files_read: [], root_cause: null });
  expect(answer.notes.join()).toContain("dejabug relay");
});
