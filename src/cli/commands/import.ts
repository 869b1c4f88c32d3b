import { Failure } from "../../core/failure.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { importDocument } from "../transfer/import-document.ts";
import { ImportFile } from "../transfer/import-file.ts";
import { formatCounts } from "../transfer/progress.ts";
import { readBackupHeader, restoreBackup } from "../transfer/restore-backup.ts";
import type { ImportReport } from "../transfer/send-rows.ts";
import { openTransfer } from "../transfer/session.ts";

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
