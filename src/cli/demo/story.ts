import { join } from "node:path";
import * as z from "zod";
import type { Gateway } from "../../client/gateway.ts";
import { Failure } from "../../core/failure.ts";
import { styled } from "../terminal.ts";
import { joinTeam } from "./developer.ts";
import { applyFix, cloneShop, createShop, ENTRY, FIX, runShop } from "./shop.ts";

// Each schema is also the step's check: an answer of any other shape fails the demo.
const Unseen = z.object({ state: z.literal("unseen"), project: z.string() });
const Debugged = z.object({
  debug_log_id: z.string(),
  local_files_read: z.array(z.string()),
  sources: z.tuple([z.object({ path: z.literal(FIX.file), code: z.string().includes(FIX.before) })], z.unknown()),
});
const Learnt = z.object({ state: z.literal("confirmed"), effect: z.string() });
const Remembered = z.object({
  state: z.literal("confirmed"),
  project: z.string(),
  fix: z.object({ text: z.string().includes(FIX.after), author: z.string(), evidence: z.string() }),
});

export async function tellStory(gateway: Gateway, folder: string, signal: AbortSignal): Promise<void> {
  const [mine, theirs] = [join(folder, "shop"), join(folder, "elsewhere", "shop-clone")];
  await createShop(mine);
  await cloneShop(mine, theirs);
  const me = await joinTeam(gateway, "you@example.com", mine, signal);

  const errorText = await run(mine, "fails");
  step("Your program fails.", `$ node ${ENTRY}`, ...gistOf(errorText));

  const unseen = await me.call("lookup_error", { errorText }, Unseen);
  step(
    "Your agent calls lookup_error. Has anyone here fixed this?",
    `state: ${unseen.state}, in project ${unseen.project}`,
  );

  const debugged = await me.call("debug_error", { errorText, reproCommand: `node ${ENTRY}` }, Debugged);
  step(
    "It calls debug_error, and your relay reads the files that the trace names.",
    `read: ${debugged.local_files_read.join(", ")}`,
    ...debugged.sources[0].code.split("\n"),
  );

  await applyFix(mine);
  const diff = [`--- ${FIX.file}`, `- ${FIX.before}`, `+ ${FIX.after}`];
  const output = await run(mine, "passes");
  step(
    "The fix is the agent's to find. The demo plays that part, and the program passes.",
    ...diff,
    `$ node ${ENTRY}`,
    ...output.trimEnd().split("\n"),
  );

  const report = { debugLogId: debugged.debug_log_id, result: "worked_modified", finalFix: diff.join("\n") };
  const learnt = await me.call("report_outcome", report, Learnt);
  step("It calls report_outcome with the fix.", `state: ${learnt.state}`, learnt.effect);

  const teammate = await joinTeam(gateway, "teammate@example.com", theirs, signal);
  const theirError = await run(theirs, "fails");
  step("A teammate meets the same bug, in another clone at another path.", `$ node ${ENTRY}`, ...gistOf(theirError));

  const { state, project, fix } = await teammate.call("lookup_error", { errorText: theirError }, Remembered);
  step(
    "Their agent's first lookup_error has your fix.",
    `state: ${state}, in project ${project}`,
    `fix, ${fix.evidence} by ${fix.author}:`,
    ...fix.text.split("\n"),
  );
}

async function run(folder: string, expected: "fails" | "passes"): Promise<string> {
  const { passed, output } = await runShop(folder);
  if (passed === (expected === "passes")) return output;
  throw new Failure("internal", `The demo failed: its program was to be one that ${expected}, and printed:\n${output}`);
}

function gistOf(output: string): string[] {
  return output.split("\n").filter((line) => /^\w*Error: |^ +at total /.test(line));
}

function step(title: string, ...lines: string[]): void {
  console.log([`\n${styled("bold", title)}`, ...lines.map((line) => `    ${line}`)].join("\n"));
}
