import { Failure } from "../../core/failure.ts";
import { Batcher } from "../../core/transfer/batches.ts";
import { type Invalid, isInvalid, type Outcome } from "../../core/transfer/rows.ts";
import { countRow, newTally, type PositionedRow, type Tally } from "../../core/transfer/tally.ts";
import type { ImportFile } from "./import-file.ts";
import { Progress } from "./progress.ts";

/** Several times the largest row that can be valid. */
export const MAX_ROW_CHARS = 4_000_000;
export const TOO_LARGE: Invalid = { invalid: `it has more than ${MAX_ROW_CHARS.toLocaleString("en")} characters` };

/** The result of importing a file. */
export interface ImportReport extends Tally {
  format: "dejabug" | "recorder" | "toolkit";
  project?: string;
  note?: string | undefined;
  /** What is wrong with the file as a whole, though its rows were imported. */
  damage: string | undefined;
}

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
    const outcomes = (good.length > 0 ? await send(good) : []).values();
    for (const placed of batch) {
      const problem = countRow(
        tally,
        placed,
        isInvalid(placed.row) ? placed.row : (outcomes.next().value ?? "skipped"),
      );
      if (problem) progress.say(`Left out ${problem}.`);
    }
    done += batch.length;
    progress.show(`Importing: ${percent}%, row ${done.toLocaleString("en")}`);
  };

  let sending = Promise.resolve();
  try {
    for await (const placed of rows) {
      const full = batcher.add(placed, JSON.stringify(placed.row).length);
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
