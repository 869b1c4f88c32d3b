import type { ReadResourceResult } from "@modelcontextprotocol/server";
import * as z from "zod";
import { parseStatusUri, STATUS_URI } from "../../core/protocol/offerings.ts";
import { asFailure, toErrorBody } from "../http/failures.ts";
import { parseArguments } from "../http/parse-arguments.ts";
import { requireBinding, requireScope } from "../services/auth/access.ts";
import { adviseOnStatus, readStatus } from "../services/runtime/status.ts";
import { projectParameters } from "./tools/shared/parameters.ts";
import { present } from "./tools/shared/present.ts";
import type { CallContext } from "./tools/shared/tool.ts";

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
