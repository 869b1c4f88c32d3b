import type { Tool } from "../../mcp/tool.ts";

export const SEARCH_TOOLS: Tool[] = [];
