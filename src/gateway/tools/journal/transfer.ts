import type { Tool } from "../../mcp/tool.ts";

export const TRANSFER_TOOLS: Tool[] = [];
