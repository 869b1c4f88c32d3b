import * as z from "zod";
import { projectFields, projectParameters } from "../shared/parameters.ts";

export const DEBUGGER = { toolset: "debugger", scope: "relay" } as const;

/** Moving a program runs its code, and so does whatever is evaluated in it. */
export const RUNS_CODE = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
export const CONFIGURES = { readOnlyHint: false, destructiveHint: false, idempotentHint: true, openWorldHint: false };
export const READS = { ...CONFIGURES, readOnlyHint: true };

export const targetName = z.string().regex(/^[\w .:@/-]{1,64}$/, "use up to 64 letters, digits and dashes");

/** Fourteen tools list these, so they are said briefly. */
export const whichTarget = {
  name: targetName.optional().describe("Default: the last target started."),
  ...projectParameters,
};

export const frame = z.int().min(0).default(0).describe("A number from the stack. Default 0, the innermost.");

export const answeredBy = { project: projectFields.project };
