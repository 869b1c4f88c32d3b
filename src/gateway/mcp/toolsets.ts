import { MCP_PATHS, type McpPath } from "../http/addresses.ts";
import { TOOLS } from "./tools/registry.ts";
import type { Tool, Toolset } from "./tools/shared/tool.ts";

/** A path picks what is listed. Scopes and grants decide what is allowed. */
export interface Endpoint {
  path: string;
  tools: Tool[];
}

const TOOLSETS: Record<McpPath, Toolset[]> = {
  "/mcp": ["core", "debugger", "runtime"],
  "/mcp/core": ["core"],
  "/mcp/journal": ["core", "journal"],
  "/mcp/all": ["core", "debugger", "runtime", "journal"],
};

export const ENDPOINTS: Endpoint[] = MCP_PATHS.map((path) => ({
  path,
  tools: TOOLS.filter(({ toolset }) => TOOLSETS[path].includes(toolset)),
}));
