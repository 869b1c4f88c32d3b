import type { CallToolResult, ReadResourceResult } from "@modelcontextprotocol/server";
import * as z from "zod";
import { withDeadline } from "../../core/deadline.ts";
import { log } from "../../core/log.ts";
import { parseStatusUri, STATUS_URI } from "../../core/protocol/offerings.ts";
import { asFailure, toErrorBody } from "../http/failures.ts";
import { parseArguments } from "../http/parse-arguments.ts";
import { requireBinding, requireScope } from "../services/caller.ts";
import { adviseOnStatus, readStatus } from "../services/runtime/capture.ts";
import { countCall } from "./tools/journal/stats.ts";
import { projectParameters } from "./tools/shared/parameters.ts";
import { present } from "./tools/shared/present.ts";
import type { CallContext, Tool } from "./tools/shared/tool.ts";

/** ChatGPT gives a call 60 s. */
export const DEADLINE_MS = 50_000;

/** Every call passes through here: scope, validation, deadline, output cap, audit and errors. */
export async function dispatch(tool: Tool, sent: unknown, context: CallContext): Promise<CallToolResult> {
  try {
    requireScope(context, tool.scope, tool.name);
    requireBinding(context, context.through?.workspace);
    const tooLate = `${tool.name} ran out of time. Send it again.`;
    const answer = await withDeadline(tool.run(sent, context), DEADLINE_MS, tooLate);
    audit(tool, context, "ok");
    if (tool.toolset === "journal") countCall(context.workspace.id, tool.name);
    return present(answer, tool.form);
  } catch (error) {
    const failure = asFailure(error, tool.name, context.requestId);
    audit(tool, context, failure.code);
    return { ...present(toErrorBody(failure), tool.form && "page"), isError: true };
  }
}

function audit(tool: Tool, context: CallContext, outcome: string): void {
  // Reading memory is most of the traffic, and neither changes anything nor touches a machine.
  if (tool.scope === "memory:read" && outcome === "ok") return;
  const { workspace, user, credentialId, receivedAt, requestId } = context;
  const ms = Date.now() - receivedAt;
  const who = { workspace: workspace.id, user: user.id, credential: credentialId };
  log("tool_call", { request: requestId, tool: tool.name, outcome, ms, ...who });
}

const Hints = z.strictObject(projectParameters);

/** A failure is its content too, since few clients show a model why a read failed. */
export async function readResource(uri: string, context: CallContext): Promise<ReadResourceResult> {
  const hints = parseStatusUri(uri);
  const answer = await showStatus(hints, context).catch((error: unknown) =>
    toErrorBody(asFailure(error, STATUS_URI, context.requestId)),
  );
  const texts = present(answer).content.flatMap((part) => (part.type === "text" ? part.text : []));
  return { contents: texts.map((text) => ({ uri, mimeType: "text/plain", text })) };
}

async function showStatus(hints: object, context: CallContext): Promise<Record<string, unknown>> {
  requireScope(context, "relay", STATUS_URI);
  requireBinding(context, context.through?.workspace);
  const status = await readStatus(context, parseArguments(Hints, hints));
  return { ...status, next: adviseOnStatus(status, false) };
}
