import type { Tool } from "../../mcp/tool.ts";

export const RUNTIME_TOOLS: Tool[] = [];
