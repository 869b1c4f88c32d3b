import * as z from "zod";
import { TimeoutMs, TriggerSpec } from "../../../../core/protocol/debugging.ts";
import { projectName } from "../../../http/storable.ts";

// Some clients drop a schema's bounds, so a description repeats any that a caller could meet.

export const path = z.string().max(4096);
export const lineNumber = z.int().min(1).max(100_000_000);

export const errorText = z.string().describe("The whole failing output or trace.");

export const filePath = path.optional().describe("The file that threw.");

export const cwd = path.optional().describe("Default: the project root.");

/** debug-toolkit's users pass it to each run-time tool. None needs it. */
export const sessionId = z.string().trim().max(128).optional();

/** For the tools that run a command to its end. */
export const runParameters = {
  command: z.string().max(8_000).describe("As typed, such as npm test."),
  cwd,
  trigger: TriggerSpec.optional().describe("For a server: a localhost request to send once it listens."),
  timeoutMs: TimeoutMs.optional().describe("When to kill it. Default 120000."),
};

export const projectParameters = {
  project: projectName.optional().describe("Name or id, if there are several."),
  projectRoot: path.optional().describe("The repository's absolute path."),
};
