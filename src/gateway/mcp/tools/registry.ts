import { MCP_PATHS, type McpPath } from "../../http/addresses.ts";
import { debugBisect } from "./debug-bisect.ts";
import { debugError } from "./debug-error.ts";
import { debugInvestigate } from "./debug-investigate.ts";
import { debugPatterns } from "./debug-patterns.ts";
import { debugProbe } from "./debug-probe.ts";
import { debugRecall } from "./debug-recall.ts";
import { debugSetup } from "./debug-setup.ts";
import { debugTrace } from "./debug-trace.ts";
import { debugVerify } from "./debug-verify.ts";
import { DEBUGGER_TOOLS } from "./debugger.ts";
import { debugSession, getSession, getSessionContext } from "./journal/read.ts";
import { PRESET_TOOLS, SEARCH_TOOLS } from "./journal/search.ts";
import { getDiagnostics, getStats } from "./journal/stats.ts";
import { TRANSFER_TOOLS } from "./journal/transfer.ts";
import { WRITE_TOOLS } from "./journal/write.ts";
import { lookupError } from "./lookup-error.ts";
import { readFile } from "./read-file.ts";
import { reportOutcome } from "./report-outcome.ts";
import { debugPerf, debugVisual } from "./runtime/browser.ts";
import { debugCapture } from "./runtime/capture.ts";
import { debugCleanup, debugInstrument } from "./runtime/instruments.ts";
import type { Tool, Toolset } from "./shared/tool.ts";

/** Every tool, in the order that clients list them. Adding one is a file and a line here. */
export const TOOLS: readonly Tool[] = [
  lookupError,
  debugError,
  reportOutcome,
  debugVerify,
  debugTrace,
  debugBisect,
  debugProbe,
  debugRecall,
  debugPatterns,
  readFile,
  debugSetup,
  ...DEBUGGER_TOOLS,
  debugCapture,
  debugInstrument,
  debugCleanup,
  debugPerf,
  debugVisual,
  debugInvestigate,
  debugSession,
  ...WRITE_TOOLS,
  getSession,
  getSessionContext,
  ...SEARCH_TOOLS,
  ...PRESET_TOOLS,
  getStats,
  getDiagnostics,
  ...TRANSFER_TOOLS,
];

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
