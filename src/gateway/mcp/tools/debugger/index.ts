import type { Tool } from "../shared/tool.ts";
import { removeBreakpoint, setBreakpoint, setPauseOnExceptions } from "./breakpoints.ts";
import { reset, stop } from "./lifecycle.ts";
import { continueTool, pause, resume, stepInto, stepOut, stepOver, waitForPause } from "./movement.ts";
import { evaluate, getVariables } from "./values.ts";

export const DEBUGGER_TOOLS: readonly Tool[] = [
  reset,
  stop,
  setBreakpoint,
  removeBreakpoint,
  setPauseOnExceptions,
  continueTool,
  resume,
  pause,
  waitForPause,
  stepOver,
  stepInto,
  stepOut,
  getVariables,
  evaluate,
];
