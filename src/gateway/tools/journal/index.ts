import type { Tool } from "../../mcp/tool.ts";
import { SEARCH_TOOLS } from "./search.ts";
import { TRANSFER_TOOLS } from "./transfer.ts";

export const JOURNAL_TOOLS: Tool[] = [...SEARCH_TOOLS, ...TRANSFER_TOOLS];
