import * as z from "zod";
import type { InputOf, OperationName, OutputOf } from "../../../../core/protocol/operations.ts";
import { projectFields, projectParameters } from "../shared/parameters.ts";
import { findCheckoutToRun } from "../shared/target.ts";
import type { CallContext } from "../tool.ts";

export const DEBUGGER = { toolset: "debugger", scope: "relay" } as const;

/** Moving a program runs its code, and so does whatever is evaluated in it. */
export const RUNS_CODE = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
export const SETS_UP = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };
export const LOOKS = { ...SETS_UP, readOnlyHint: true };

export const targetName = z.string().regex(/^[\w .:@/-]{1,64}$/, "use up to 64 letters, digits and dashes");

/** Fourteen tools list these, so they are said briefly. */
export const whichTarget = {
  name: targetName.optional().describe("Default: the last target started."),
  ...projectParameters,
};
type Which = z.infer<z.ZodObject<typeof whichTarget>>;

export const frame = z.int().min(0).default(0).describe("A number from the stack. Default 0, the innermost.");

export const answeredBy = { project: projectFields.project };

/** Asks the relay that holds a target. */
export async function askTarget<Name extends OperationName>(
  { name, project, projectRoot }: Which,
  context: CallContext,
  operation: Name,
  input: Omit<InputOf<Name>, "name">,
): Promise<OutputOf<Name> & { project: string }> {
  const { tenant, principal, through } = context;
  const within = project || projectRoot ? await findCheckoutToRun({ project, projectRoot }, context) : undefined;
  return tenant.target(
    principal.user.id,
    { name, folderId: within?.checkout.id, bridge: through?.bridge },
    operation,
    input,
  );
}
