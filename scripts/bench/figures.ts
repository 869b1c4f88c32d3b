/** Set by `npm run bench -- --tiny`, which shows only that a benchmark still runs. Its figures mean nothing. */
export const IS_TINY = process.env.BENCH_TINY === "1";

export function noteMissedTarget(): void {
  if (!IS_TINY) process.exitCode = 1;
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

export async function timed<Result>(work: () => Promise<Result>): Promise<{ ms: number; result: Result }> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** Short enough for a table's cell. */
export function reasonOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ").slice(0, 120);
}

export type Row = Record<string, string | number>;

export function markdown(rows: Row[]): string {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [columns, columns.map(() => "---"), ...rows.map((row) => columns.map((name) => String(row[name] ?? "")))]
    .map(line)
    .join("\n");
}
