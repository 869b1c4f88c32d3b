import type { Tool } from "../tool.ts";
import { listSessions } from "./list.ts";
import { searchSessions } from "./search-sessions.ts";
import { findSimilarErrors } from "./similar.ts";

export const SEARCH_TOOLS: Tool[] = [searchSessions, findSimilarErrors, listSessions];
