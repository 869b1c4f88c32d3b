import * as z from "zod";
import { Diagnosis } from "../../analysis/diagnosis.ts";
import type { DebugRequest } from "../../analysis/request.ts";
import { digest } from "../../core/digest.ts";
import { toLanguage } from "../../core/errors/language.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { unwrap } from "../../core/failure.ts";
import { Lookup, queryOf } from "../../core/memory/lookup.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { redact } from "../../core/redaction/redact.ts";
import { printable } from "../../core/text/printable.ts";
import { defineTool } from "../mcp/tool.ts";
import {
  CLIPPED,
  errorText,
  filePath,
  lineNumber,
  next,
  notesOf,
  path,
  projectFields,
  projectParameters,
  storable,
} from "./shared/parameters.ts";
import { doubtAbout, findTarget, useProject } from "./shared/target.ts";

const NO_RELAY =
  "No relay is connected for this project, so no local file was read. With `dejabug relay` running in its folder, this answer would hold the source around each line that the error names.";
const NO_RELAY_SCOPE = "This key lacks the relay scope, so no local file was read.";
const HOLDS_SECRET = "It holds a credential, which was redacted. Use debug_probe, which stores nothing.";

export const debugError = defineTool({
  name: "debug_error",
  title: "Debug an error",
  toolset: "core",
  scope: "memory:write",
  description:
    "Investigate a failure, your own included, when lookup_error has no confirmed fix. Records the error and returns the source around the lines it names, what memory knows, and a debug_log_id for report_outcome.",
  // It runs reproCommand where the relay allows that.
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    errorText: errorText.describe(`${errorText.description} With no error, what you expected and what happened.`),
    language: z.string().optional().describe("Such as python or rust. Leave it out and it is read from the error."),
    codeSnippet: z
      .string()
      .max(50_000)
      .optional()
      .describe("Code to use instead of reading any file. Up to 50,000 characters."),
    snippetStartLine: lineNumber.optional().describe("The line of its file at which codeSnippet starts. Default 1."),
    filePath,
    cwd: path.optional().describe("The folder that the command ran in: absolute, or relative to the project root."),
    reproCommand: storable(500)
      .optional()
      .describe(
        "The failing command. If the relay may run it, the answer has its run-time values. Up to 500 characters.",
      ),
    expected: storable(500).optional().describe("What that command does once the bug is fixed. Up to 500 characters."),
    ...projectParameters,
  }),
  output: Diagnosis.extend({
    cached: z.boolean().describe("True when this call was a double send, and got the first one's answer."),
    error: z
      .object({ headline: z.string(), language: z.string().optional(), signature: z.string() })
      .describe("The failure that was recognised in the text."),
    memory: Lookup.extend({ project: z.string() }).describe("A lookup's answer from just before this sighting."),
    checkout: z.string().optional().describe("The folder that the relay serves."),
    ...projectFields,
    next,
  }),

  async handler(args, context) {
    const { tenant, principal, receivedAt, signal } = context;
    const { errors, redacted, clipped } = recognise(args.errorText);
    const [{ signature, headline, locations, language }] = errors;
    const target = await findTarget(
      { ...args, mentioned: [args.cwd ?? "", ...locations.map(({ file }) => file)] },
      context,
    );
    const project = await useProject(target, context);
    const mayRelay = principal.scopes.includes("relay");
    const checkout = mayRelay ? target.checkout : undefined;

    const request: DebugRequest = {
      query: queryOf(errors),
      headline,
      language: toLanguage(args.language) ?? language,
      text: redacted,
      locations,
      filePath: args.filePath,
      cwd: args.cwd,
      snippet: args.codeSnippet
        ? { text: redact(printable(args.codeSnippet)), startLine: args.snippetStartLine ?? 1 }
        : undefined,
      reproCommand: args.reproCommand,
      reproObstacle: args.reproCommand?.includes(REDACTED) ? HOLDS_SECRET : doubtAbout(target),
      expected: args.expected,
      checkoutId: checkout?.id,
    };
    const actor = { workspaceId: principal.workspace.id, projectId: project.id, by: principal.user };
    const key = digest(JSON.stringify([principal.user.id, request]));
    // A second attempt could run the command a second time.
    const mayRetry = !(request.reproCommand && checkout);
    const { answer, cached } = unwrap(
      await tenant.memory(project.id, (memory) => memory.debug(actor, request, key, receivedAt), { mayRetry }),
    );
    if (!signal.aborted) await tenant.memory(project.id, (memory) => memory.collect(key));

    const { notes, ...diagnosis }: Diagnosis = answer;
    return {
      ...diagnosis,
      cached,
      error: { headline, language: request.language, signature },
      memory: { ...diagnosis.memory, project: project.name },
      project: project.name,
      checkout: checkout?.root,
      notes: notesOf(clipped && CLIPPED, target.note, !checkout && (mayRelay ? NO_RELAY : NO_RELAY_SCOPE), ...notes),
      next: nextStep(answer),
    };
  },
});

function nextStep({ fixes, memory, state_now }: Diagnosis): string {
  const own = "Find the cause, fix it, then call report_outcome with worked_modified and your change as finalFix.";
  if (fixes.length === 0) return memory.fix ? `The stored fix has failed before, so do not rely on it. ${own}` : own;
  if (state_now === "confirmed")
    return "Check that fix 1 fits, apply it, run the command again, then call report_outcome.";
  return `You had fix 1 already and the error is back. If it is not applied here, apply it and report worked. Otherwise: ${own}`;
}
