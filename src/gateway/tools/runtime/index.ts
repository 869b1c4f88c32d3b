import type { Tool } from "../../mcp/tool.ts";
import { debugCleanup } from "./cleanup.ts";
import { debugInstrument } from "./instrument.ts";

export const RUNTIME_TOOLS: Tool[] = [debugInstrument, debugCleanup];
import { debugPerf } from "./perf.ts";
import { debugVisual } from "./visual.ts";

export const RUNTIME_TOOLS: Tool[] = [debugPerf, debugVisual];
