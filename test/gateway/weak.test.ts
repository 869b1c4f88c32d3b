import { expect, test } from "vitest";
import { trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

const SUMMARY =
  "Test Suites: 1 failed, 3 passed, 4 total\nTests:       1 failed, 17 passed, 18 total\nTime:        1.2 s";

test("a text that would not tell two bugs apart gets no fix as its own, and is told what to send", async () => {
  const dev = await newUser();
  const first = await dev.debug(SUMMARY);
  expect(first.notes.join()).toContain("not enough");
  expect(await dev.report(first, "worked_modified", { finalFix: "Update the snapshot" })).toMatchObject({
    state: "seen",
    effect: expect.stringContaining("only under similar"),
  });

  const known = await dev.lookup(SUMMARY);
  expect(known).toMatchObject({ state: "unseen", weak: true, similar: [{ fix: { text: "Update the snapshot" } }] });
  expect([known.fix, known.next]).toEqual([undefined, expect.stringContaining("not enough")]);
  for (const expected of ["a", "b"])
    expect(await dev.debug(SUMMARY, { expected })).toMatchObject({ fixes: [], state_now: "seen" });
  expect((await dev.lookup(SUMMARY)).similar).toMatchObject([{ state: "confirmed" }]);
});

test("a cause that was ruled out shows in the next lookup", async () => {
  const dev = await newUser();
  const error = "Error: listen EADDRINUSE: address already in use :::3000";
  const answer = await dev.debug(error);
  await dev.report(answer, "diagnosis_wrong", { actualFix: "The test starts two servers" });
  expect((await dev.lookup(error)).ruled_out_causes).toMatchObject([
    { text: answer.root_cause, real_cause: "The test starts two servers", author: dev.email },
  ]);
});

test("with no relay, an error is filed under its path in the project that the call names", async () => {
  const dev = await newUser();
  await dev.teach(trace(), "Guard the coupon", { project: "shop", projectRoot: "/srv/shop" });
  expect((await dev.lookup(trace("price"), { project: "shop" })).similar).toMatchObject([{ file: "src/cart.mjs" }]);
});
