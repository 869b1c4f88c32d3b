import type { Tool as McpTool } from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Tool } from "./tool.ts";

// The tool list costs tokens in every conversation, so it leaves out whatever an error or the instructions also say.

export type Listing = McpTool & { securitySchemes: object[] };

/** A description gives any bound that a caller could meet. */
const BOUNDS = ["minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems", "pattern", "propertyNames"];
/** Nearly every tool has these, and the server's instructions explain them. */
const EXPLAINED_ONCE = { project: { type: "string" }, projectRoot: { type: "string" } };

const InputSchema = z.object({
  type: z.literal("object"),
  properties: z.record(z.string(), z.json()),
  required: z.array(z.string()).optional(),
});

export function buildListing({
  name,
  title,
  description,
  annotations,
  input,
  scope,
}: Omit<Tool, "listing" | "run">): Listing {
  const schema = InputSchema.parse(z.toJSONSchema(input, { io: "input", override: removeBounds }));
  const { idempotentHint, ...hints } = annotations;
  // ChatGPT reads this on the tool or in its `_meta`, depending on its version.
  const securitySchemes = [{ type: "oauth2", scopes: [scope] }];
  return {
    name,
    title,
    description,
    // That hint is false by default, and means nothing on a tool that only reads.
    annotations: idempotentHint && !hints.readOnlyHint ? annotations : hints,
    inputSchema: {
      ...schema,
      properties: { ...schema.properties, ...("project" in schema.properties && EXPLAINED_ONCE) },
    },
    securitySchemes,
    _meta: { securitySchemes },
  };
}

function removeBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  for (const bound of BOUNDS) delete jsonSchema[bound];
  if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
}
