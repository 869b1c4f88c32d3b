import { withinDeadline } from "../../../core/deadline.ts";
import { Failure, type Result, toResult } from "../../../core/failure.ts";
import type { Checkout } from "../../../core/projects/checkout.ts";
import { BROWSER_OPERATIONS } from "../../../core/protocol/browser.ts";
import type { TargetState } from "../../../core/protocol/debugging.ts";
import type { InputOf, OperationName, OutputOf } from "../../../core/protocol/operations.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseCheckout, chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";

/** Time for a relay that is awake to answer from its memory. */
const BRIEF_WAIT_MS = 2_000;

/** Has one of the caller's own relays perform an operation. The relay checks it against its grants. */
export function askRelay<Name extends OperationName>(
  caller: Caller,
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name>> {
  return tenantFor(caller).relay(caller.user.id, relayId, operation, input);
}

/** A relay's answer, with the project and the folder that gave it. */
export interface CheckoutAnswer<Output> {
  output: Output;
  project: string;
  root: string;
  note: string | undefined;
}

/** Has the checkout that the hints point to perform an operation. */
export async function askCheckout<Name extends OperationName>(
  caller: Caller,
  hints: ProjectHints,
  operation: Name,
  input: InputOf<Name>,
): Promise<CheckoutAnswer<OutputOf<Name>>> {
  const choose = operation === "read_file" ? chooseCheckout : chooseCheckoutToRun;
  const { project, checkout, note } = await choose(caller, hints);
  const relayId = operation in BROWSER_OPERATIONS ? choosePageRelay(checkout) : checkout.relayId;
  const output = await askRelay(caller, relayId, operation, input);
  return { output, project: project.name, root: checkout.root, note };
}

/** The relay that knows which origins are being served, where there is one. */
export function choosePageRelay({ servers, relayId }: Checkout): string {
  return servers[0] ?? relayId;
}

/** Undefined when the relay does not answer at once, as when its machine is asleep. */
export function askRelayBriefly<Name extends OperationName>(
  caller: Caller,
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
): Promise<Result<OutputOf<Name>> | undefined> {
  const asking = toResult(() => askRelay(caller, relayId, operation, input));
  return withinDeadline(asking, BRIEF_WAIT_MS);
}

/** For what an answer can do without. Undefined when the relay refuses or is asleep, or the caller may not ask it. */
export async function tryAskRelay<Name extends OperationName>(
  caller: Caller,
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name> | undefined> {
  if (!caller.scopes.includes("relay")) return undefined;
  const answer = await askRelayBriefly(caller, relayId, operation, input);
  return answer?.ok ? answer.value : undefined;
}

/** Which debugged program a call is about. With none of these, the one that was started last. */
type TargetHints = { name?: string | undefined } & Pick<ProjectHints, "project" | "projectRoot">;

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
