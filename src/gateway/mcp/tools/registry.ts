import { debugError } from "./debug-error.ts";
import { debugInvestigate } from "./debug-investigate.ts";
import { debugPatterns } from "./debug-patterns.ts";
import { debugProbe } from "./debug-probe.ts";
import { debugRecall } from "./debug-recall.ts";
import { debugSetup } from "./debug-setup.ts";
import { debugTrace } from "./debug-trace.ts";
import { debugVerify } from "./debug-verify.ts";
import { DEBUGGER_TOOLS } from "./debugger/index.ts";
import { JOURNAL_TOOLS } from "./journal/index.ts";
import { lookupError } from "./lookup-error.ts";
import { readFile } from "./read-file.ts";
import { reportOutcome } from "./report-outcome.ts";
import { RUNTIME_TOOLS } from "./runtime/index.ts";
import type { Tool } from "./shared/tool.ts";

/** Every tool, in the order that clients list them. Adding one is a file and a line here. */
export const TOOLS: readonly Tool[] = [
  lookupError,
  debugError,
  reportOutcome,
  debugVerify,
  debugTrace,
  debugProbe,
  debugRecall,
  debugPatterns,
  readFile,
  debugSetup,
  ...DEBUGGER_TOOLS,
  ...RUNTIME_TOOLS,
  debugInvestigate,
  ...JOURNAL_TOOLS,
];
