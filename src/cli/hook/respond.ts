import { readConfig } from "../../client/config.ts";
import type { LookedUp } from "../../client/memory.ts";
import { describeCommand } from "../../relay/grants/grants.ts";
import { awaitsPass } from "../../relay/proof/notes.ts";
import { isCi } from "../run/ci.ts";
import type { ShellEvent } from "./event.ts";
import { lookUp } from "./look-up.ts";
import { placeOf } from "./place.ts";
import { stepsOf } from "./shell-line.ts";
import { Silence } from "./silence.ts";
import { triage } from "./triage.ts";

/** What memory knows of a command's failure. With learning on, the failure or the pass is remembered too. */
export async function respond(event: ShellEvent): Promise<LookedUp> {
  const steps = stepsOf(event.line);
  const outcome = triage(event, steps);
  const learns = outcome !== "hidden" && (await readConfig()).learn === true && !isCi();
  if (outcome === "passed" && !learns) throw new Silence("The command passed, and learning is off.");
  const { root, command } = placeOf(event, steps);
  if (outcome === "passed" && !awaitsPass(root, describeCommand(root, command)))
    throw new Silence("The command passed, and was not seen failing.");

  if (!learns) return lookUp(root, event.output);

  const learned = await (await import("./learn.ts")).learn(root, command, event);
  if (typeof learned === "string") throw new Silence(learned);
  return learned;
}
