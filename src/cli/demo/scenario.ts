import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import type { Gateway } from "../../client/gateway.ts";
import { Failure } from "../../core/failure.ts";
import { applyStyle } from "../terminal.ts";
import { joinTeam } from "./developer.ts";
import { applyFix, COMMAND, cloneShop, createShop, FIX, runShop } from "./shop.ts";

const STORING = { tries: 120, pauseMs: 250 };

// Each schema is also the step's check: an answer of any other shape fails the demo.
const Unseen = z.object({ state: z.literal("unseen"), project: z.string() });
const Seen = z.object({ state: z.string() });
const Suspect = z.object({ file: z.literal(FIX.file), line: z.number(), function: z.string(), why: z.string() });
const Debugged = z.object({
  debug_log_id: z.string(),
  trace_id: z.string(),
  calls: z.array(z.string()).min(1),
  suspects: z.tuple([Suspect.extend({ call: z.number() })], z.unknown()),
});
const Traced = z.object({ lines: z.array(z.string()).min(1) });
const Verified = z.object({ verdict: z.literal("verified"), reason: z.string() });
const Remembered = z.object({
  state: z.literal("confirmed"),
  project: z.string(),
  fix: z.object({
    diff: z.string().includes(FIX.after),
    author: z.string(),
    evidence: z.literal("observed"),
    presence: z.literal("absent"),
    applies: z.literal(true),
  }),
});

export async function runScenario(gateway: Gateway, folder: string, signal: AbortSignal): Promise<void> {
  const [mine, theirs] = [join(folder, "shop"), join(folder, "elsewhere", "shop-clone")];
  await createShop(mine);
  await cloneShop(mine, theirs);
  const me = await joinTeam(gateway, "you@example.com", mine, signal);

  const errorText = await runExpectingFailure(mine);
  step("Your program fails.", `$ ${COMMAND}`, ...pickErrorLines(errorText));

  const unseen = await me.call("lookup_error", { errorText }, Unseen);
  step(
    "Your agent calls lookup_error. Has anyone here fixed this?",
    `state: ${unseen.state}, in project ${unseen.project}`,
  );

  const debugged = await me.call("debug_error", { reproCommand: COMMAND }, Debugged);
  const [suspect] = debugged.suspects;
  step(
    "It calls debug_error. Your relay runs the command, and records the project's calls.",
    ...debugged.calls,
    `suspect: ${suspect.function} at ${suspect.file}:${suspect.line}. ${suspect.why}`,
  );

  const { lines } = await me.call("debug_trace", { traceId: debugged.trace_id, call: suspect.call }, Traced);
  step(`It calls debug_trace, to see call ${suspect.call} line by line.`, ...lines);

  await applyFix(mine);
  step(
    "That order has no coupon. The demo plays the agent's part, and edits the line.",
    `- ${FIX.before}`,
    `+ ${FIX.after}`,
  );

  const { verdict, reason } = await me.call(
    "debug_verify",
    { command: COMMAND, debugLogId: debugged.debug_log_id },
    Verified,
  );
  step("It calls debug_verify, and the relay runs the command again.", `verdict: ${verdict}`, reason);

  // On a slow machine, the fix is stored a moment after the verdict.
  for (let tries = 0; tries < STORING.tries; tries++) {
    if ((await me.call("lookup_error", { errorText }, Seen)).state === "confirmed") break;
    await sleep(STORING.pauseMs, undefined, { signal });
  }

  const teammate = await joinTeam(gateway, "teammate@example.com", theirs, signal);
  const theirError = await runExpectingFailure(theirs);
  step(
    "A teammate meets the same bug, in another clone at another path.",
    `$ ${COMMAND}`,
    ...pickErrorLines(theirError),
  );

  const { state, project, fix } = await teammate.call("lookup_error", { errorText: theirError }, Remembered);
  step(
    "Their agent's first lookup_error has your diff.",
    `state: ${state}, in project ${project}`,
    `fix, ${fix.evidence} by ${fix.author}: ${fix.presence} in their checkout, and it applies`,
    ...fix.diff.trimEnd().split("\n"),
  );
}

async function runExpectingFailure(folder: string): Promise<string> {
  const { passed, output } = await runShop(folder);
  if (passed) throw new Failure("internal", `The demo failed: its program was to fail, and printed:\n${output}`);
  return output;
}

function pickErrorLines(output: string): string[] {
  return output.split("\n").filter((line) => /^\w*Error: |^ +at total /.test(line));
}

function step(title: string, ...lines: string[]): void {
  console.log([`\n${applyStyle("bold", title)}`, ...lines.map((line) => `    ${line}`)].join("\n"));
}
