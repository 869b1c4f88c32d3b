import { Failure } from "../../core/failure.ts";
import { Batcher } from "../../core/transfer/batches.ts";
import {
  countRow,
  type Invalid,
  isInvalid,
  newTally,
  type Outcome,
  type PositionedRow,
  type Tally,
} from "../../core/transfer/rows.ts";
import type { ImportFile } from "./import-file.ts";
import { formatCounts, Progress } from "./progress.ts";

/**
 * Sends a file's good rows in batches, and reports each bad one. The rows are redacted already, so no credential leaves
 * the machine. One batch is out at a time, since order matters, and the next is read meanwhile.
 */
export async function sendRows<Row extends object>(
  file: ImportFile,
  rows: AsyncIterable<PositionedRow<Row | Invalid>>,
  send: (rows: Row[]) => Promise<Outcome[]>,
): Promise<Tally> {
  const [tally, progress, batcher] = [newTally(), new Progress(), new Batcher<PositionedRow<Row | Invalid>>()];
  let done = 0;
  const sendBatch = async (batch: PositionedRow<Row | Invalid>[]): Promise<void> => {
    const percent = file.percent;
    const good = batch.flatMap(({ row }) => (isInvalid(row) ? [] : [row]));
    const outcomes = (good.length > 0 ? await sendInHalves(good, send) : []).values();
    for (const positioned of batch) {
      const outcome = isInvalid(positioned.row) ? positioned.row : (outcomes.next().value ?? "skipped");
      const problem = countRow(tally, positioned, outcome);
      if (problem) progress.say(`Left out ${problem}.`);
    }
    done += batch.length;
    progress.show(`Importing: ${percent}%, row ${done.toLocaleString("en")}`);
  };

  let sending = Promise.resolve();
  try {
    for await (const positioned of rows) {
      const full = batcher.add(positioned, JSON.stringify(positioned.row).length);
      if (!full) continue;
      await sending;
      sending = sendBatch(full);
      // It is awaited only once the next batch is read, and must not count as unhandled until then.
      sending.catch(() => {});
    }
    await sending;
    await sendBatch(batcher.take() ?? []);
    return tally;
  } catch (error) {
    if (!(error instanceof Failure && error.retryable)) throw error;
    const resume = `The import stopped at row ${(done + 1).toLocaleString("en")}. Run it again to resume it.`;
    throw new Failure(error.code, `${error.message}\n${resume}`);
  } finally {
    progress.clear();
  }
}

/** A batch that the gateway finds too large is halved, until only the rows at fault are left out. */
async function sendInHalves<Row>(rows: Row[], send: (rows: Row[]) => Promise<Outcome[]>): Promise<Outcome[]> {
  try {
    return await send(rows);
  } catch (error) {
    if (!(error instanceof Failure && error.code === "too_large")) throw error;
    if (rows.length === 1) return [{ invalid: "it is too large for the gateway" }];
    const half = rows.length >> 1;
    return [...(await sendInHalves(rows.slice(0, half), send)), ...(await sendInHalves(rows.slice(half), send))];
  }
}

/** The lines that say what became of the rows. `place` is where they went. */
export function describeTally({ imported, skipped, invalid }: Tally, place: string): string[] {
  return [
    `Imported into ${place}: ${formatCounts(imported) || "nothing new"}.`,
    formatCounts(skipped) && `Skipped, as there already or not to be changed: ${formatCounts(skipped)}.`,
    formatCounts(invalid) && `Left out, as invalid: ${formatCounts(invalid)}.`,
  ].filter(Boolean);
}
