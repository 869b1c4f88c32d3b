import { createReadStream, createWriteStream } from "node:fs";
import { appendFile, mkdtemp, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cannotWrite, draftPath, replacePrivateFile, resolveLinks } from "../../client/private-file.ts";
import type { DocumentPage, RemoteTransfer } from "../../client/transfer.ts";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { describePlace, formatCounts, Progress } from "../transfer/progress.ts";
import { removeAtExit } from "../transfer/remove-at-exit.ts";
import { openTransfer } from "../transfer/session.ts";

type CountRows = (list: string, count: number) => void;
type Options = Format & { format: "dejabug" | "recorder" | "toolkit"; project?: string; root?: string };

export async function exportTo(named: string | undefined, options: Options): Promise<void> {
  const { format, project } = options;
  const file = named === "-" ? undefined : named;
  if (named === undefined && process.stdout.isTTY)
    throw new Failure("invalid_argument", "Name the file to write, as in: dejabug export backup.jsonl");
  if (project?.trim() === "" || file === "") throw new Failure("invalid_argument", "A name cannot be empty.");

  const { remote, workspace } = await openTransfer(options.root);
  const progress = new Progress();
  const exported: Record<string, number> = {};
  const onRows: CountRows = (list, count) => {
    const name = list.replace("saved_search_", "");
    exported[name] = (exported[name] ?? 0) + count;
    if (count > 0) progress.show(`Exporting: ${formatCounts(exported)}`);
  };
  const content =
    format === "dejabug"
      ? backupText(remote, project, onRows, progress)
      : joinPages(remote.document(format, project), workspace, onRows);
  await writeOut(file, content).finally(() => progress.clear());

  const { unreadable: _, ...counts } = exported;
  const answer = { format, workspace, project, file, exported: counts };
  const rows = formatCounts(counts) || "no rows";
  const prose = oneLine(`Exported ${describePlace(workspace, project)}${file ? ` to ${file}` : ""}: ${rows}.`);
  if (file) print(options, answer, prose);
  else console.error(options.json ? JSON.stringify(answer) : prose);
}

async function* backupText(
  remote: RemoteTransfer,
  project: string | undefined,
  onRows: CountRows,
  progress: Progress,
): AsyncGenerator<string> {
  for await (const { text, counts, note } of remote.backup(project === undefined ? undefined : { project })) {
    for (const [list, count] of Object.entries(counts)) onRows(list, count);
    if (note) progress.say(note);
    yield text;
  }
}

/** The pages as one JSON document, a row to a line. Each page has some of every list, so the later lists wait on disk. */
async function* joinPages(
  pages: AsyncIterable<DocumentPage>,
  workspace: string,
  onRows: CountRows,
): AsyncGenerator<string | Buffer> {
  // With this field, an import into a team asks first.
  const mark = workspace === PRIVATE && { exported_from: PRIVATE };
  const folder = await mkdtemp(join(tmpdir(), "dejabug-export-"));
  const remove = removeAtExit(folder);
  try {
    let names: string[] | undefined;
    const begun = new Set<string>();
    for await (const { head, lists, repeats_session } of pages) {
      if (!names) {
        names = Object.keys(lists);
        yield `${JSON.stringify({ ...head, ...mark }).slice(0, -1)},\n${JSON.stringify(names[0])}:[`;
      }
      for (const [index, name] of names.entries()) {
        const rows = (lists[name] ?? []).slice(name === "sessions" && repeats_session ? 1 : 0);
        onRows(name, rows.length);
        if (rows.length === 0) continue;
        const text = `${begun.has(name) ? "," : ""}\n${rows.map((row) => JSON.stringify(row)).join(",\n")}`;
        begun.add(name);
        if (index === 0) yield text;
        else await appendFile(join(folder, String(index)), text);
      }
    }
    for (const [index, name] of (names ?? []).entries()) {
      if (index === 0) continue;
      yield `\n],\n${JSON.stringify(name)}:[`;
      if (begun.has(name)) yield* createReadStream(join(folder, String(index)));
    }
    yield "\n]}\n";
  } finally {
    remove();
  }
}

/** Writes to standard output, or atomically to a file that only its owner can read. */
async function writeOut(file: string | undefined, content: AsyncIterable<string | Buffer>): Promise<void> {
  try {
    if (file === undefined) return await pipeline(content, process.stdout, { end: false });
    const existing = await stat(file).catch(() => undefined);
    if (existing?.isDirectory()) throw new Failure("invalid_argument", `${file} is a folder. Name a file.`);
    // Renaming would replace a device or a pipe, not write to it.
    if (existing && !existing.isFile()) return await pipeline(content, createWriteStream(file));

    const removeDraft = removeAtExit(draftPath(await resolveLinks(file)));
    await replacePrivateFile(file, content).finally(removeDraft);
  } catch (error) {
    throw error instanceof Failure || !getErrorCode(error) ? error : cannotWrite(file ?? "to standard output", error);
  }
}
