import * as z from "zod";
import type { RemoteTransfer } from "../../client/transfer.ts";
import { parseJson } from "../../core/json.ts";
import { AnyHeader, BackupLine, End, type Header, type ProjectLine, parseHeader } from "../../core/transfer/backup.ts";
import { splitIntoBatches } from "../../core/transfer/batches.ts";
import { type Invalid, isInvalid, readRow } from "../../core/transfer/rows.ts";
import type { PositionedRow } from "../../core/transfer/tally.ts";
import type { ImportFile } from "./import-file.ts";
import { type ImportReport, MAX_ROW_CHARS, sendRows, TOO_LARGE } from "./send-rows.ts";

const SAME_WORKSPACE_NOTE =
  "This backup was made of this very workspace, so nothing was changed. To get back what has been deleted since, import it into another workspace.";

const AnyJson = z.unknown();
const OfKind = z.object({ kind: z.enum(["project", "event", "session", "fix", "command", "preset", "end"]) });

/** Undefined for a file that is no backup of ours. */
export async function readBackupHeader(file: ImportFile): Promise<Header | undefined> {
  for await (const line of file.lines(MAX_ROW_CHARS)) {
    if (line?.trim() === "") continue;
    const first = line && parseJson(AnyHeader, line);
    return first ? parseHeader(first) : undefined;
  }
  return undefined;
}

export async function restoreBackup(file: ImportFile, header: Header, remote: RemoteTransfer): Promise<ImportReport> {
  // An empty request first, so that a refusal comes before any row is sent.
  const { is_own } = await remote.restore(header, [], []);
  const reading = new BackupReader();
  const projects = new Map<string, ProjectLine>();
  const tally = await sendRows(file, reading.rows(file), async (rows) => {
    if (is_own) return rows.map(() => "skipped");
    const needed = new Set(rows.flatMap((row) => ("project_id" in row && projects.get(row.project_id)) || []));
    for (const row of rows) if (row.kind === "project") projects.set(row.id, row);
    return (await remote.restore(header, [...needed], rows)).outcomes;
  });
  // A project can be linked to one that came after it.
  const linked = [...projects.values()].filter(({ linked_to }) => linked_to);
  for (const batch of splitIntoBatches(linked)) await remote.restore(header, batch, []);
  return { format: "dejabug", ...tally, note: is_own ? SAME_WORKSPACE_NOTE : undefined, damage: reading.damage };
}

class BackupReader {
  damage: string | undefined = "is cut short: it has no end marker";

  async *rows(file: ImportFile): AsyncGenerator<PositionedRow<BackupLine | Invalid>> {
    let [number, rows, isPastHeader, hasEnded] = [0, 0, false, false];
    for await (const line of file.lines(MAX_ROW_CHARS)) {
      number++;
      if (line?.trim() === "") continue;
      if (hasEnded) {
        this.damage = `goes on after its end marker, on line ${number}`;
        return;
      }
      if (!isPastHeader) {
        isPastHeader = true;
        continue;
      }
      const value = line && parseJson(AnyJson, line);
      const kind = OfKind.safeParse(value).data?.kind;
      if (kind === "end") {
        const stated = End.safeParse(value).data?.rows;
        hasEnded = true;
        this.damage = stated === rows ? undefined : `has ${rows} rows, and its end marker says ${stated ?? "nothing"}`;
        continue;
      }
      rows++;
      const unreadable = line === undefined ? TOO_LARGE : { invalid: "it is not valid JSON" };
      const row = value === undefined ? unreadable : readRow(BackupLine, value);
      yield { position: `line ${number}`, kind: isInvalid(row) ? kind : row.kind, row };
    }
  }
}
