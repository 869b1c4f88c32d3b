import type { CallToolResult } from "@modelcontextprotocol/server";
import { withDeadline } from "../../core/deadline.ts";
import { log } from "../../core/log.ts";
import { asFailure, toErrorBody } from "../http/failures.ts";
import { requireBinding, requireScope } from "../services/auth/access.ts";
import { countCall } from "../services/journal/call-counts.ts";
import { present } from "./tools/shared/present.ts";
import type { CallContext, Tool } from "./tools/shared/tool.ts";

/** ChatGPT gives a call 60 s. */
const DEADLINE_MS = 50_000;

/** Every call passes through here: scope, validation, deadline, output cap, audit and errors. */
export async function dispatch(tool: Tool, sent: unknown, context: CallContext): Promise<CallToolResult> {
  try {
    requireScope(context, tool.scope, tool.name);
    requireBinding(context, context.through?.workspace);
    const answer = await withDeadline(
      tool.run(sent, context),
      DEADLINE_MS,
      `${tool.name} ran out of time. Send it again.`,
    );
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
  log("tool_call", {
    request: requestId,
    tool: tool.name,
    outcome,
    ms,
    workspace: workspace.id,
    user: user.id,
    credential: credentialId,
  });
}
