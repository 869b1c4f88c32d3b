import { Failure } from "../../../core/failure.ts";
import type { TargetState } from "../../../core/protocol/debugging.ts";
import type { InputOf, OperationName, OutputOf } from "../../../core/protocol/operations.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseCheckoutToRun } from "../choose-project.ts";
import { askRelay } from "./ask.ts";

/** Which debugged program a call is about. With none of these, the one that was started last. */
interface TargetHints {
  name?: string | undefined;
  project?: string | undefined;
  projectRoot?: string | undefined;
}

/** Starts a program under the debugger, or attaches to one. The hub remembers where, for the calls that follow. */
export async function startTarget(
  caller: Caller,
  { name = "default", ...hints }: TargetHints,
  how: Omit<InputOf<"start_target">, "name">,
): Promise<TargetState & { project: string }> {
  const { project, checkout } = await chooseCheckoutToRun(caller, { ...hints, filePath: how.launch?.cwd });
  const target = { name, checkoutId: checkout.relayId, project: project.name, bridge: caller.through?.bridge };
  const remember = (): Promise<void> => tenantFor(caller).hub(caller.user.id, (hub) => hub.noteTarget(target));
  const state = await askRelay(caller, checkout.relayId, "start_target", { name, ...how }).catch(async (error) => {
    // It may have started all the same. A refused one must not take the place of the target in use.
    if (error instanceof Failure && error.retryable) await remember();
    throw error;
  });
  await remember();
  return { ...state, project: project.name };
}

/** Asks the relay that holds a target. */
export async function askTarget<Name extends OperationName>(
  caller: Caller,
  { name, project, projectRoot }: TargetHints,
  operation: Name,
  input: Omit<InputOf<Name>, "name">,
): Promise<OutputOf<Name> & { project: string }> {
  const choice = project || projectRoot ? await chooseCheckoutToRun(caller, { project, projectRoot }) : undefined;
  const which = { name, folderId: choice?.checkout.id, bridge: caller.through?.bridge };
  return tenantFor(caller).target(caller.user.id, which, operation, input);
}
