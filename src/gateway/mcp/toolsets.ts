import { TOOLS } from "./tools/registry.ts";
import type { Tool, Toolset } from "./tools/tool.ts";

/** A path picks what is listed. Scopes and grants decide what is allowed. */
export interface Endpoint {
  path: string;
  tools: Tool[];
}

function endpoint(path: string, toolsets: Toolset[]): Endpoint {
  return { path, tools: TOOLS.filter(({ toolset }) => toolsets.includes(toolset)) };
}

export const ENDPOINTS: Endpoint[] = [
  endpoint("/mcp", ["core", "debugger", "runtime"]),
  endpoint("/mcp/core", ["core"]),
  endpoint("/mcp/journal", ["core", "journal"]),
  endpoint("/mcp/all", ["core", "debugger", "runtime", "journal"]),
];
