import * as z from "zod";
import type { RemoteTransfer } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import type { ProjectRef } from "../../core/projects/project.ts";
import { AnyHeader, BackupLine, End, type Header, type ProjectLine, parseHeader } from "../../core/transfer/backup.ts";
import { Batcher, splitIntoBatches } from "../../core/transfer/batches.ts";
import { identifyDocument, parseRows } from "../../core/transfer/document.ts";
import {
  countRow,
  type Invalid,
  isInvalid,
  type JournalLine,
  newTally,
  type Outcome,
  type PositionedRow,
  readRow,
  type Tally,
} from "../../core/transfer/rows.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { ImportFile, JsonListReader, MAX_ROW_CHARS } from "../transfer/import-file.ts";
import { formatCounts, Progress } from "../transfer/progress.ts";
import { openTransfer, type TransferSession } from "../transfer/session.ts";

const TOO_LARGE: Invalid = { invalid: `it has more than ${MAX_ROW_CHARS.toLocaleString("en")} characters` };

/** The result of importing a file. */
interface ImportReport extends Tally {
  format: "dejabug" | "recorder" | "toolkit";
  project?: string;
  note?: string | undefined;
  /** What is wrong with the file as a whole, though its rows were imported. */
  damage: string | undefined;
}

const SAME_WORKSPACE_NOTE =
  "This backup was made of this very workspace, so nothing was changed. To get back what has been deleted since, import it into another workspace.";

const AnyJson = z.unknown();
const OfKind = z.object({ kind: z.enum(["project", "event", "session", "fix", "command", "preset", "end"]) });

type Options = Format & { project?: string; root?: string };

export async function importFrom(path: string, options: Options): Promise<void> {
  if (options.project?.trim() === "") throw new Failure("invalid_argument", "Name the project to import into.");
  const file = await ImportFile.open(path);
  const header = await readBackupHeader(file);
  if (header && options.project !== undefined)
    throw new Failure("invalid_argument", "A backup brings its own projects. Leave --project out.");

  const session = await openTransfer(options.root);
  const report = header
    ? await restoreBackup(file, header, session.remote)
    : await importDocument(file, session, options.project);
  print(options, { workspace: session.workspace, ...report }, describe(report, session.workspace));
  if (report.damage)
    throw new Failure("IMPORT_INVALID", `${path} ${report.damage}. The rows that could be read are in.`);
  if (formatCounts(report.invalid)) process.exitCode = 1;
}

function describe({ project, imported, skipped, invalid, note }: ImportReport, workspace: string): string {
  const place = `${project ? `the project ${project} of ` : ""}the ${workspace} workspace`;
  const lines = [
    `Imported into ${place}: ${formatCounts(imported) || "nothing new"}.`,
    note ?? (formatCounts(skipped) && `Skipped, as there already: ${formatCounts(skipped)}.`),
    formatCounts(invalid) && `Left out, as invalid: ${formatCounts(invalid)}.`,
  ];
  return lines.filter(Boolean).map(oneLine).join("\n");
}

/** Undefined for a file that is no backup of ours. */
async function readBackupHeader(file: ImportFile): Promise<Header | undefined> {
  for await (const line of file.lines(MAX_ROW_CHARS)) {
    if (line?.trim() === "") continue;
    const first = line && parseJson(AnyHeader, line);
    return first ? parseHeader(first) : undefined;
  }
  return undefined;
}

async function restoreBackup(file: ImportFile, header: Header, remote: RemoteTransfer): Promise<ImportReport> {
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

/** Imports a recorder's export or a toolkit's pack. */
async function importDocument(file: ImportFile, session: TransferSession, named?: string): Promise<ImportReport> {
  // The version may come after the rows, and none may be stored before it is known.
  const scan = new JsonListReader([]);
  await scan.items(file).next();
  const { outline, damage } = scan;
  if (damage && !("sessions" in outline || "entries" in outline))
    throw new Failure("IMPORT_INVALID", `${file.path} ${damage}. It is no backup, export or pack that can be read.`);
  const document = identifyDocument(outline, Date.now(), damage === undefined);

  const project = await findDestination(session, named);
  const [first = "", ...others] = document.lists;
  const isInOrder = Object.keys(outline).find((name) => document.lists.includes(name)) === first;
  async function* readRows(): AsyncGenerator<PositionedRow<JournalLine | Invalid>> {
    for (const lists of isInOrder ? [document.lists] : [[first], others]) {
      for await (const item of new JsonListReader(lists).items(file)) {
        const rows = parseRows(document, project.id, item);
        yield* item.value === undefined ? rows.map((each) => ({ ...each, row: TOO_LARGE })) : rows;
      }
    }
  }
  const tally = await sendRows(file, readRows(), (batch) => session.remote.import(project.id, batch));
  return { format: document.format, project: project.name, ...tally, damage };
}

async function findDestination({ remote, root }: TransferSession, project: string | undefined): Promise<ProjectRef> {
  if (project !== undefined) return remote.destination({ project });
  if (root) return remote.destination({ repository: await describeRepository(root) });
  throw new Failure("invalid_argument", "Run this in the project's folder, or name the project with --project.");
}

/**
 * Sends a file's good rows in batches, and reports each bad one. The rows are redacted already, so no credential leaves
 * the machine. One batch is out at a time, since order matters, and the next is read meanwhile.
 */
async function sendRows<Row extends object>(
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
