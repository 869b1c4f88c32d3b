import { type Caller, callTool } from "./client.ts";
import { FIXED_EVERY, longTrace } from "./errors.ts";

/** A user whose project holds the errors numbered below `size`. */
export interface Subject extends Caller {
  size: number;
  root: string;
}

const anyOf = ({ size }: Subject): number => Math.floor(Math.random() * size);
const fixedOf = ({ size }: Subject): number => Math.floor((Math.random() * size) / FIXED_EVERY) * FIXED_EVERY;
const newName = (): string => Math.random().toString(26).slice(2).replace(/\d/g, "x");

export function floorCall(floor: Caller, subject: Subject): Promise<string> {
  return callTool(floor, "lookup_error", { errorText: longTrace(anyOf(subject)) }, /"text":"floor"/);
}

export function hit(subject: Subject, expected = /"structuredContent":\{"state":"confirmed"/): Promise<string> {
  return callTool(subject, "lookup_error", { errorText: longTrace(fixedOf(subject)) }, expected);
}

export function checkedHit(subject: Subject): Promise<string> {
  return hit(subject, /"presence":"/);
}

export function miss(subject: Subject): Promise<string> {
  const errorText = longTrace(anyOf(subject), { thrower: newName() });
  return callTool(subject, "lookup_error", { errorText }, /"state":"unseen".*"similar":\[\{/);
}

/** The worst case for the search: a quarter of the errors have each of these words, and none has them all. */
export function commonMiss(subject: Subject): Promise<string> {
  const errorText = longTrace(anyOf(subject)).replace(/.*/, "TypeError: store is not defined");
  return callTool(subject, "lookup_error", { errorText }, /"state":"unseen"/);
}

/** Of a new error, which is the dearer kind. */
export function debug(subject: Subject): Promise<string> {
  const errorText = longTrace(anyOf(subject), { thrower: newName(), root: subject.root });
  return callTool(subject, "debug_error", { errorText }, /"local_files_read":\[("[^"]+",){2}"[^"]+"\]/);
}

export function report(subject: Subject, debugAnswer: string): Promise<string> {
  const debugLogId = /"debug_log_id":"([^"]+)"/.exec(debugAnswer)?.[1];
  const args = { debugLogId, result: "worked_modified", finalFix: "Give the value its default before it is read." };
  return callTool(subject, "report_outcome", args, /"confirmed"/);
}
