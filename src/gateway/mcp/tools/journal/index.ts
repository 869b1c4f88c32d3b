import type { Tool } from "../shared/tool.ts";
import { closeSession, deleteSession, updateSession } from "./change.ts";
import { debugSession } from "./debug-session.ts";
import { listSessions } from "./list.ts";
import { listSearchPresets, removeSearchPreset, saveSearchPreset } from "./presets.ts";
import { getSession, getSessionContext } from "./read.ts";
import { addFix, recordCommand, startDebugSession } from "./record.ts";
import { searchSessions } from "./search-sessions.ts";
import { findSimilarErrors } from "./similar.ts";
import { getDiagnostics, getStats } from "./stats.ts";
import { TRANSFER_TOOLS } from "./transfer.ts";

export const JOURNAL_TOOLS: Tool[] = [
  debugSession,
  startDebugSession,
  addFix,
  recordCommand,
  closeSession,
  updateSession,
  deleteSession,
  getSession,
  getSessionContext,
  searchSessions,
  findSimilarErrors,
  listSessions,
  saveSearchPreset,
  listSearchPresets,
  removeSearchPreset,
  getStats,
  getDiagnostics,
  ...TRANSFER_TOOLS,
];
