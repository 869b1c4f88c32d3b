import type { Tool } from "../shared/tool.ts";
import { debugCapture } from "./capture.ts";
import { debugCleanup } from "./cleanup.ts";
import { debugInstrument } from "./instrument.ts";
import { debugPerf } from "./perf.ts";
import { debugVisual } from "./visual.ts";

export const RUNTIME_TOOLS: Tool[] = [debugCapture, debugInstrument, debugCleanup, debugPerf, debugVisual];
