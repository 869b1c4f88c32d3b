import { diffArrays } from "diff";
import { redact } from "../../redaction/redact.ts";
import { printable } from "../../text/printable.ts";

/** Comparing two values takes time by the square of their length. */
const MAX_COMPARED_LINES = 300;
/** Vitest puts the file, and any project's name, before the suites. */
const FILE_IN_TITLE = /^[^>]{1,300}\.[cm]?[jt]sx? > /;

export const FAILURE_HEADING = "✖ Failed test:";

/** A JavaScript test's failure as a person reads it: its name, and under that the error as Node prints one. */
export function writeFailure(title: string, error: string): string[] {
  const name = title.replace(FILE_IN_TITLE, "").replaceAll(" › ", " > ").replace(/\s+/g, " ");
  const [heading = "", ...body] = toCleanLines(`${FAILURE_HEADING} ${name}\n${error.trimEnd().replace(/^\n+/, "")}`);
  return [heading, ...body.map((line) => `  ${line}`), ""];
}

/** Escapes can hide colours and credentials from the first cleaning. */
export function toCleanLines(decoded: string): string[] {
  return redact(printable(decoded)).split("\n");
}

/** The lines that differ, marked as a runner's default reporter would mark them. */
export function writeDiff(legend: string, minus: string, plus: string): string {
  const [from = [], to = []] = [minus, plus].map((text) => text.split("\n", MAX_COMPARED_LINES));
  const changes = diffArrays(from, to).filter(({ added, removed }) => added || removed);
  const lines = changes.flatMap(({ added, value }) => value.map((line) => `${added ? "+" : "-"} ${line}`));
  return lines.length > 0 ? [legend, "", ...lines].join("\n") : "";
}
