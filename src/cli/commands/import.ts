import { Failure } from "../../core/failure.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { importDocument } from "../transfer/import-document.ts";
import { inWords } from "../transfer/progress.ts";
import { reach } from "../transfer/reach.ts";
import { backupHeader, restoreBackup } from "../transfer/restore-backup.ts";
import type { Report } from "../transfer/send-rows.ts";
import { TextFile } from "../transfer/text-file.ts";

type Options = Format & { project?: string; root?: string };

export async function importFrom(path: string, options: Options): Promise<void> {
  if (options.project?.trim() === "") throw new Failure("invalid_argument", "Name the project to import into.");
  const file = await TextFile.open(path);
  const header = await backupHeader(file);
  if (header && options.project !== undefined)
    throw new Failure("invalid_argument", "A backup brings its own projects. Leave --project out.");

  const session = await reach(options.root);
  const report = header
    ? await restoreBackup(file, header, session.remote)
    : await importDocument(file, session, options.project);
  print(options, { workspace: session.workspace, ...report }, describe(report, session.workspace));
  if (report.damage)
    throw new Failure("IMPORT_INVALID", `${path} ${report.damage}. The rows that could be read are in.`);
  if (inWords(report.invalid)) process.exitCode = 1;
}

function describe({ project, imported, skipped, invalid, note }: Report, workspace: string): string {
  const place = `${project ? `the project ${project} of ` : ""}the ${workspace} workspace`;
  const lines = [
    `Imported into ${place}: ${inWords(imported) || "nothing new"}.`,
    note ?? (inWords(skipped) && `Skipped, as there already: ${inWords(skipped)}.`),
    inWords(invalid) && `Left out, as invalid: ${inWords(invalid)}.`,
  ];
  return lines.filter(Boolean).map(oneLine).join("\n");
}
