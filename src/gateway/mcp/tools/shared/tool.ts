import type { Tool as McpTool } from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Scope } from "../../../../core/principal.ts";
import { parseArguments } from "../../../http/parse-arguments.ts";
import type { Caller } from "../../../services/caller.ts";
import type { Answer, Form } from "./present.ts";

export type Toolset = "core" | "debugger" | "runtime" | "journal";

/** The caller, which a tool passes to a service, and what only an MCP request has. */
export interface CallContext extends Caller {
  /** The gateway's own, for links to its pages. */
  origin: string;
  requestId: string;
  /** Aborted when the caller hangs up. */
  signal: AbortSignal;
}

/** In place of an answer that needs more than one call's time. */
type Pending = { status: "pending"; project: string; next: string };

/** All spelt out, because ChatGPT treats a missing hint as the worst case. */
export type Annotations = Record<"readOnlyHint" | "destructiveHint" | "idempotentHint" | "openWorldHint", boolean>;

interface Definition<Input extends z.ZodObject, Output extends z.ZodObject> {
  name: string;
  title: string;
  toolset: Toolset;
  scope: Scope;
  description: string;
  annotations: Annotations;
  input: Input;
  /** Types the handler and documents the answer. It is not listed, where it would cost every client tokens. */
  output: Output;
  /** How the answer is written. Default: an outline. */
  form?: Form;
  handler(args: z.infer<Input>, context: CallContext): Promise<z.infer<Output> | Pending>;
}

export interface Tool extends Omit<Definition<z.ZodObject, z.ZodObject>, "handler"> {
  listing: Listing;
  run(sent: unknown, context: CallContext): Promise<Answer>;
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>({
  handler,
  ...definition
}: Definition<Input, Output>): Tool {
  const run: Tool["run"] = async (sent, context) => handler(parseArguments(definition.input, sent), context);
  return { ...definition, listing: buildListing(definition), run };
}

// The tool list costs tokens in every conversation, so it leaves out whatever an error or the instructions also say.

type Listing = McpTool & { securitySchemes: object[] };

/** A description gives any bound that a caller could meet. */
const BOUNDS = ["minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems", "pattern", "propertyNames"];
/** Nearly every tool has these, and the server's instructions explain them. */
const EXPLAINED_ONCE = { project: { type: "string" }, projectRoot: { type: "string" } };

const InputSchema = z.object({
  type: z.literal("object"),
  properties: z.record(z.string(), z.json()),
  required: z.array(z.string()).optional(),
});

function buildListing(definition: Omit<Tool, "listing" | "run">): Listing {
  const { name, title, description, annotations, input, scope } = definition;
  const schema = InputSchema.parse(z.toJSONSchema(input, { io: "input", override: removeBounds }));
  const properties = { ...schema.properties, ...("project" in schema.properties && EXPLAINED_ONCE) };
  const { idempotentHint, ...hints } = annotations;
  // ChatGPT reads this on the tool or in its `_meta`, depending on its version.
  const securitySchemes = [{ type: "oauth2", scopes: [scope] }];
  return {
    name,
    title,
    description,
    // That hint is false by default, and means nothing on a tool that only reads.
    annotations: idempotentHint && !hints.readOnlyHint ? annotations : hints,
    inputSchema: { ...schema, properties },
    securitySchemes,
    _meta: { securitySchemes },
  };
}

function removeBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const bound of BOUNDS) delete jsonSchema[bound];
  if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
}
