import { Failure } from "../failure.ts";

const STEP = /(?:^|\.|->)(?<name>[^\s.()[\]'"-]+)|\[(?:(?<index>-?\w+)|'(?<single>[^']*)'|"(?<double>[^"]*)")\]/gy;

/** The names in a path such as `order.lines[0]["unit price"]`. It is looked up, and never evaluated. */
export function parsePath(path: string): string[] {
  const steps = [...path.trim().matchAll(STEP)];
  if (steps.length === 0 || steps.map(([text]) => text).join("") !== path.trim()) {
    const message = `path must look like order.lines[0]["unit price"]. For an expression, use evaluate.`;
    throw new Failure("invalid_argument", message);
  }
  return steps.map(({ groups: { name, index, single, double } = {} }) => name ?? index ?? single ?? double ?? "");
}
