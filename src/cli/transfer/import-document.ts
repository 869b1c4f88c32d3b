import { Failure } from "../../core/failure.ts";
import type { ProjectRef } from "../../core/projects/project.ts";
import { type Document, identifyDocument, parseRows } from "../../core/transfer/document.ts";
import type { Invalid, JournalLine } from "../../core/transfer/rows.ts";
import type { PositionedRow } from "../../core/transfer/tally.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { ImportFile } from "./import-file.ts";
import { JsonListReader } from "./json-list-reader.ts";
import { type ImportReport, sendRows, TOO_LARGE } from "./send-rows.ts";
import type { TransferSession } from "./session.ts";

/** Imports a recorder's export or a toolkit's pack. */
export async function importDocument(
  file: ImportFile,
  session: TransferSession,
  named: string | undefined,
): Promise<ImportReport> {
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
  const rows = readRows(file, document, project.id, isInOrder ? [document.lists] : [[first], others]);
  const tally = await sendRows(file, rows, (batch) => session.remote.import(project.id, batch));
  return { format: document.format, project: project.name, ...tally, damage };
}

async function findDestination({ remote, root }: TransferSession, project: string | undefined): Promise<ProjectRef> {
  if (project !== undefined) return remote.destination({ project });
  if (root) return remote.destination({ repository: await describeRepository(root) });
  throw new Failure("invalid_argument", "Run this in the project's folder, or name the project with --project.");
}

async function* readRows(
  file: ImportFile,
  document: Document,
  projectId: string,
  readings: string[][],
): AsyncGenerator<PositionedRow<JournalLine | Invalid>> {
  for (const lists of readings) {
    for await (const item of new JsonListReader(lists).items(file)) {
      const rows = parseRows(document, projectId, item);
      yield* item.value === undefined ? rows.map((each) => ({ ...each, row: TOO_LARGE })) : rows;
    }
  }
}
