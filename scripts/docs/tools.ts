import * as z from "zod";
import type { Endpoint } from "../../src/gateway/mcp/tools/registry.ts";
import type { Tool } from "../../src/gateway/mcp/tools/shared/tool.ts";
import { table } from "./table.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const PREAMBLE = `# Tools

<!-- Written from the tool registry by \`npm run docs\`. Edit the tools, not this page. -->

Each answer comes as text and as \`structuredContent\`, and either is complete alone. It fits 4,000 tokens; when
something had to be shortened, \`notes\` or \`cut\` says what. An empty or null optional argument counts as not given.

A failure is \`isError\` with \`{error: {code, message, retryable}}\`, and its message says what to do next.`;

export function toolReference(tools: readonly Tool[], endpoints: Endpoint[]): string {
  const paths = endpoints.map(({ path, tools: listed }) => [
    `\`${path}\``,
    listed.map(({ name }) => `[\`${name}\`](#${name})`).join(", "),
  ]);
  return `${[PREAMBLE, table(["Path", "Lists"], paths), ...tools.map(section)].join("\n\n")}\n`;
}

function section({ name, description, scope, annotations, input, output }: Tool): string {
  return [
    `## ${name}`,
    description,
    `Needs the \`${scope}\` scope.${annotations.readOnlyHint ? " Read-only." : ""} A \`?\` marks what is optional.`,
    table(["Argument", "Type", "Meaning"], rows(z.toJSONSchema(input, { io: "input" }))),
    table(["Result", "Type", "Meaning"], rows(z.toJSONSchema(output))),
  ].join("\n\n");
}

function rows(object: Schema): string[][] {
  return fields(object).map(([name, schema]) => [`\`${name}\``, `\`${typeOf(schema)}\``, schema.description ?? ""]);
}

function fields({ properties = {}, required = [] }: Schema): [string, Schema][] {
  return Object.entries(properties).flatMap(([name, schema]) =>
    typeof schema === "object" ? [[required.includes(name) ? name : `${name}?`, schema]] : [],
  );
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.type === "object")
    return `{${fields(schema)
      .map(([name]) => name)
      .join(", ")}}`;
  if (typeof schema.items === "object" && !Array.isArray(schema.items)) return `${typeOf(schema.items)}[]`;
  return [schema.type].flat().join(" | ");
}
