import { expect, inject, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { failureOf, repository, trace, write } from "../support/projects.ts";
import { journalUser, teammates } from "./support.ts";

test("a fix that worked in the journal is what a teammate's lookup returns, with the one that did not", async () => {
  const [ana, ben] = await teammates();
  const [error_message, ...frames] = trace().split("\n");
  const session_id = await ana.start({ error_message, stack_trace: frames.join("\n") });
  expect(await ben.lookup(trace())).toMatchObject({ state: "seen" });

  await ana.call("add_fix", { session_id, description: "Restart it", worked: false });
  await ana.call("add_fix", { session_id, description: "Nobody knows how this went" });
  await ana.call("add_fix", {
    session_id,
    description: "Guard it",
    code_snippet: "order.coupon?.amount",
    worked: true,
  });
  expect(await ben.lookup(trace())).toMatchObject({
    state: "confirmed",
    seen_count: 1,
    fix: { text: "Guard it\norder.coupon?.amount", evidence: "reported", author: ana.email },
    failed_fixes: [{ text: "Restart it" }],
  });
});

test("a session's history holds what the other tools did about its error", async () => {
  const dev = await journalUser();
  const root = repository();
  await dev.relay(root, {}, ["--allow-run", "node main.mjs"]);
  const error = failureOf(root);
  const answer = await dev.debug(error, { reproCommand: "node main.mjs" });
  const session_id = await dev.start({ debugLogId: answer.debug_log_id });
  await dev.call("debug_investigate", { error });
  await dev.report(answer, "failed", { finalFix: "Reinstall" });
  await dev.call("debug_verify", { command: "node main.mjs", sessionId: session_id });
  write(root, { "src/cart.mjs": "export function total(order) {\n  return order.sum;\n}\n" });
  await dev.call("debug_verify", { command: "node main.mjs", sessionId: session_id });

  expect((await dev.get(session_id)).history).toMatchObject([
    { kind: "debug_error", debug_log_id: answer.debug_log_id, author: dev.email },
    { kind: "debug_investigate" },
    { kind: "report_outcome", result: "failed", failed_fix: "Reinstall" },
    { kind: "debug_verify", result: "still_failing" },
    { kind: "debug_verify", result: "verified", fix: expect.stringContaining("+  return order.sum;") },
  ]);
});

test("debug_session shows hypotheses, what was ruled out, and recent captures", async () => {
  const dev = await journalUser();
  const error = "Error: listen EADDRINUSE: address already in use :::3000\n    at listen (/srv/shop/server.mjs:9:5)";
  const answer = await dev.debug(error);
  const { sessionId } = await dev.call("debug_investigate", { error });
  const session_id = await dev.start({ title: "Will not start", sessionId });
  await dev.call("record_command", { session_id, command: "lsof -i :3000", output: "nothing", exit_code: 1 });
  expect(await dev.call("debug_session", {})).toMatchObject({
    sessionId: session_id,
    problem: "Will not start",
    hypotheses: [{ text: answer.root_cause }],
    ruled_out: [],
    captures: [{ command: "lsof -i :3000", output: "nothing", exit_code: 1 }],
  });

  await dev.report(answer, "diagnosis_wrong");
  expect(await dev.call("debug_session", { sessionId })).toMatchObject({
    hypotheses: [],
    ruled_out: [{ text: answer.root_cause, author: dev.email }],
  });
});

test("deleting the only session about an error leaves no memory of it", async () => {
  const dev = await journalUser();
  await dev.remove(await dev.solve(trace(), "Guard the coupon"));
  expect(await dev.lookup(trace())).toMatchObject({ state: "unseen", similar: [] });
  expect(await dev.recall("guard coupon")).toEqual([]);
});

test("deleting a session brings back the fix before it, and takes its words out of later answers", async () => {
  const [ana, ben] = await teammates();
  await ana.teach(trace(), "The first fix");
  const session = await ana.solve(trace(), "Words that must go");
  const handed = await ben.debug(trace());
  expect(handed.fixes[0].text).toBe("Words that must go");
  await ben.report(handed, "worked");

  await ana.remove(session);
  const later = [await ben.lookup(trace()), await ben.debug(trace(), { expected: "again" })];
  expect(later[0]).toMatchObject({ seen_count: 2, fix: { text: "The first fix" } });
  const { sessionId } = await ben.call("debug_investigate", { error: trace() });
  expect(JSON.stringify([later, await ben.call("debug_session", { sessionId })])).not.toContain("must go");
});

test("a fix that was retracted, or whose error was forgotten, is not recalled through its session", async () => {
  const dev = await journalUser();
  await dev.solve(trace("amount"), "Guard the coupon");
  await dev.solve(trace("rate"), "Guard the discount");
  expect(await dev.recall("guard")).toHaveLength(2);
  const env = { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: dev.key };
  for (const [command, property] of [
    ["retract", "amount"],
    ["forget", "rate"],
  ]) {
    const { code, stderr } = await runCli(["memory", command, "--project", "default"], { env, stdin: trace(property) });
    expect(code, stderr).toBe(0);
  }
  expect(await dev.recall("guard")).toEqual([]);
});
