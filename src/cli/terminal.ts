import { styleText } from "node:util";
import { printable } from "../core/text/printable.ts";

export function applyStyle(style: "bold" | "dim" | "green", text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

/** Flattens untrusted text, so that it cannot send terminal escapes or forge a line of our output. */
export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}

export function formatTable(rows: Record<string, string | number>[]): string {
  const columns = Object.keys(rows[0] ?? {});
  const heading = columns.map((name) => name.toUpperCase());
  const cells = [heading, ...rows.map((row) => columns.map((name) => oneLine(String(row[name]))))];
  const widths = columns.map((_, at) => cells.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 0));
  const formatRow = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
  return cells.map((row) => formatRow(row).trimEnd()).join("\n");
}

export interface Format {
  json?: boolean;
}

export function print({ json }: Format, answer: object, prose: string): void {
  console.log(json ? JSON.stringify(answer) : prose);
}

/** Aborts when the user or the system asks us to stop. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // Not `once`: npm passes on the Ctrl-C that we got already, and the second must not cut the clean-up short.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
  return controller.signal;
}

/** In CI the next pass is of another checkout, so there is nothing to learn from. */
export function isCi(): boolean {
  return !/^(?:|0|false)$/i.test(process.env.CI ?? "");
}
