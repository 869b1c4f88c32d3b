import type { Breakpoint } from "../../breakpoint.ts";
import type { Values } from "../adapter.ts";
import { isRefusal } from "../protocol/connection.ts";
import type { Call } from "./stack.ts";

/** An adapter's own conditions count nothing, and some are silent when they throw, so each is judged at a stop. */
export async function thoseMet(breakpoints: Breakpoint[], call: Call, values: Values): Promise<Breakpoint[]> {
  const met: Breakpoint[] = [];
  for (const breakpoint of breakpoints) {
    const { condition } = breakpoint.spec;
    try {
      if (!condition || (await values.holds(call, condition))) met.push(breakpoint);
      else breakpoint.timesFalse++;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      breakpoint.conditionThrew(error.message);
    }
  }
  return met;
}

/** Counts a pass that was judged inside the program, with one outcome for each breakpoint. */
export function tally(breakpoints: Breakpoint[], outcomes: (false | string)[]): void {
  for (const [index, breakpoint] of breakpoints.entries()) {
    const outcome = outcomes[index];
    if (outcome) breakpoint.conditionThrew(outcome);
    else breakpoint.timesFalse++;
  }
}
