import type { WhichProject } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import { identifyDocument, parseRows } from "../../core/transfer/document.ts";
import type { Invalid, JournalLine, PositionedRow, Tally } from "../../core/transfer/rows.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { canAsk } from "../setup/ask.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { BackupFile, pickProject } from "../transfer/backup-file.ts";
import { ImportFile, JsonListReader, TOO_LARGE } from "../transfer/import-file.ts";
import { describePlace, formatCounts } from "../transfer/progress.ts";
import { describeTally, sendRows } from "../transfer/send-rows.ts";
import { askToProceed, openTransfer, type TransferSession } from "../transfer/session.ts";

/** The result of importing a file. */
interface ImportReport extends Tally {
  format: "dejabug" | "recorder" | "toolkit";
  /** Where a document went. */
  project?: string;
  /** Those of a backup. */
  projects?: string[];
  note?: string | undefined;
  /** What is wrong with the file as a whole, though its rows were imported. */
  damage: string | undefined;
}

const OWN_BACKUP_NOTE =
  "It was made of this very workspace, so only deleted projects come back, and the others stay as they are.";
const CONTRIBUTION_NOTE = "All of it goes under your name, and your teammates' fixes stay as they are.";

type Options = Format & { project?: string; root?: string; yes?: boolean };

export async function importFrom(path: string, options: Options): Promise<void> {
  if (options.project?.trim() === "") throw new Failure("invalid_argument", "Name the project to import.");
  const file = await ImportFile.open(path);
  const backup = await BackupFile.open(file);
  const session = await openTransfer(options.root);
  const report = backup ? await restoreBackup(backup, session, options) : await importDocument(file, session, options);

  const { workspace } = session;
  const lines = [
    ...describeTally(report, describePlace(workspace, report.project)),
    report.projects?.length ? `Projects: ${report.projects.join(", ")}.` : "",
    report.note ?? "",
  ];
  print(options, { workspace, ...report }, lines.filter(Boolean).map(oneLine).join("\n"));
  if (report.damage)
    throw new Failure("IMPORT_INVALID", `${path} ${report.damage}. The rows that could be read are in.`);
  if (formatCounts(report.invalid)) process.exitCode = 1;
}

/** With no terminal an import goes ahead, unless it would share what is private. */
async function confirmImport(
  sentences: (string | false | undefined)[],
  { yes }: Options,
  isSharing: boolean,
): Promise<void> {
  if (yes) return;
  const plan = sentences.filter(Boolean).join(" ");
  if (canAsk()) {
    if (!(await askToProceed(plan, "Import?"))) throw new Failure("refused", "Nothing was imported.");
  } else if (isSharing) throw new Failure("refused", `${oneLine(plan)}\nNothing was imported. To do it, add --yes.`);
}

async function restoreBackup(backup: BackupFile, session: TransferSession, options: Options): Promise<ImportReport> {
  const { remote, workspace } = session;
  // An empty request first, so that a refusal comes before any question or row.
  const { is_own, is_contribution } = await remote.restore(backup.header, [], []);
  const all = await backup.listProjects();
  const only = options.project === undefined ? undefined : pickProject(all, options.project);
  const projects = (only ? [only] : all).map(({ name }) => name);

  // A backup gives only its workspace's name. No team can have this one, and a file with none may be anyone's.
  const source = backup.header.workspace.name.trim().toLowerCase() || PRIVATE;
  const isSharing = source === PRIVATE && workspace !== PRIVATE;
  const note = is_own ? OWN_BACKUP_NOTE : is_contribution ? CONTRIBUTION_NOTE : undefined;
  const count = formatCounts({ projects: projects.length }) || "no project";
  const plan = [
    `This imports ${count} from a backup of ${describePlace(source)} into ${describePlace(workspace)}:`,
    `${projects.join(", ") || "none"}.`,
    isSharing && `Everyone in ${workspace} will be able to read their errors, fixes and sessions.`,
    isSharing && !only && "Saved searches go too. To import only one project, add --project NAME.",
    note,
  ];
  await confirmImport(plan, options, isSharing);
  const tally = await backup.restore(remote, { only: only?.id });
  return { format: "dejabug", projects, ...tally, note, damage: backup.damage };
}

/** Imports a recorder's export or a toolkit's pack. */
async function importDocument(file: ImportFile, session: TransferSession, options: Options): Promise<ImportReport> {
  // The version may come after the rows, and none may be stored before it is known.
  const scan = new JsonListReader([]);
  await scan.items(file).next();
  const { outline, damage } = scan;
  if (damage && !("sessions" in outline || "entries" in outline))
    throw new Failure("IMPORT_INVALID", `${file.path} ${damage}. It is no backup, export or pack that can be read.`);
  const document = identifyDocument(outline, Date.now(), damage === undefined);

  const which = await chooseDestination(session, options.project);
  const name = "project" in which ? which.project : (which.repository.remote ?? which.repository.folderName);
  const { workspace } = session;
  const isSharing = outline.exported_from === PRIVATE && workspace !== PRIVATE;
  const plan = [
    `This imports the file's sessions into ${describePlace(workspace, name)}.`,
    isSharing &&
      `They are a private workspace's, of all its projects unless the export had --project. Everyone in ${workspace} will be able to read them.`,
  ];
  await confirmImport(plan, options, isSharing);
  const project = await session.remote.destination(which);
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

async function chooseDestination({ root }: TransferSession, project: string | undefined): Promise<WhichProject> {
  if (project !== undefined) return { project };
  if (root) return { repository: await describeRepository(root) };
  throw new Failure("invalid_argument", "Run this in the project's folder, or name the project with --project.");
}
