import { readConfig } from "../../client/config.ts";
import type { LookedUp } from "../../client/memory.ts";
import { dropOutputFilters, splitSteps } from "../../relay/grants/command-line.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { hasBacklog, hasOpenFailure } from "../../relay/proof/notes.ts";
import { mayBeTestPass } from "../../relay/runners/may-be-pass.ts";
import { isCi } from "../run/ci.ts";
import { NothingToReport, type ShellEvent } from "./event.ts";
import { locateCommand } from "./locate-command.ts";
import { lookUp } from "./look-up.ts";
import { FILTER, triage } from "./triage.ts";

/** What memory knows of a command's failure. With learning on, the failure or the pass is remembered too. */
export async function respond(event: ShellEvent, tell: (lines: string[]) => void): Promise<LookedUp> {
  const steps = splitSteps(event.line);
  const outcome = triage(event, steps);
  const isPass = outcome === "passed" || outcome === "filtered";
  const learns = (await readConfig()).learn === true && !isCi();
  if (isPass && !learns) throw new NothingToReport("The command passed, and learning is off.");
  const place = locateCommand({ ...event, line: dropOutputFilters(event.line, FILTER) }, steps);
  const { root, command } = place;
  if (hasBacklog(root)) await (await import("./backlog.ts")).clearBacklog(root, tell);

  const endsFailure = (): boolean =>
    hasOpenFailure(root, describeCommand(root, command)) || (mayBeTestPass(event.output) && hasOpenFailure(root));
  if (isPass && !endsFailure()) throw new NothingToReport("The command passed, and was not seen failing.");
  if (!learns) return lookUp(root, event.output);

  const learned = await (await import("./learn.ts")).learn(place, event, outcome, tell);
  if (typeof learned === "string") throw new NothingToReport(learned);
  return learned;
}
