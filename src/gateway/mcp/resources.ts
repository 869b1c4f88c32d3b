import type { ReadResourceResult } from "@modelcontextprotocol/server";
import * as z from "zod";
import { STATUS_URI, statusHintsOf } from "../../core/protocol/offerings.ts";
import { requireBinding } from "../auth/binding.ts";
import { requireScope } from "../auth/scope.ts";
import { asFailure, bodyOf } from "../http/failures.ts";
import { parseArguments } from "../http/parse-arguments.ts";
import { adviceOn, askStatuses, describeStatus } from "../services/runtime/status.ts";
import { present } from "./present.ts";
import { projectParameters } from "./tools/shared/parameters.ts";
import { findCheckout } from "./tools/shared/target.ts";
import type { CallContext } from "./tools/tool.ts";

const Hints = z.strictObject(projectParameters);

/** A failure is its content too, since few clients show a model why a read failed. */
export async function readResource(uri: string, context: CallContext): Promise<ReadResourceResult> {
  const hints = statusHintsOf(uri);
  const answer = await readStatus(hints, context).catch((error: unknown) =>
    bodyOf(asFailure(error, STATUS_URI, context.requestId)),
  );
  const texts = present(answer).content.flatMap((part) => (part.type === "text" ? part.text : []));
  return { contents: texts.map((text) => ({ uri, mimeType: "text/plain", text })) };
}

async function readStatus(hints: object, context: CallContext): Promise<Record<string, unknown>> {
  requireScope(context.principal, "relay", STATUS_URI);
  requireBinding(context.principal, context.through?.workspace);
  const { project, checkout } = await findCheckout(parseArguments(Hints, hints), context);
  const status = await describeStatus(context, checkout, await Promise.all(askStatuses(context, checkout)));
  return { ...status, project: project.name, next: adviceOn(status, false) };
}
