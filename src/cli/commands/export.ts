import type { RemoteTransfer } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { type Format, oneLine, print } from "../terminal.ts";
import { joinPages } from "../transfer/join-pages.ts";
import { writeOut } from "../transfer/output.ts";
import { formatCounts, Progress } from "../transfer/progress.ts";
import { openTransfer } from "../transfer/session.ts";

type Options = Format & { format: "dejabug" | "recorder" | "toolkit"; project?: string; root?: string };

export async function exportTo(named: string | undefined, options: Options): Promise<void> {
  const { format, project } = options;
  const file = named === "-" ? undefined : named;
  if (named === undefined && process.stdout.isTTY)
    throw new Failure("invalid_argument", "Name the file to write, as in: dejabug export backup.jsonl");
  if (format === "dejabug" && project !== undefined)
    throw new Failure("invalid_argument", "A backup holds the whole workspace. --project needs another --format.");
  if (project?.trim() === "" || file === "") throw new Failure("invalid_argument", "A name cannot be empty.");

  const { remote, workspace } = await openTransfer(options.root);
  const progress = new Progress();
  const exported: Record<string, number> = {};
  const onRows = (list: string, count: number): void => {
    const name = list.replace("saved_search_", "");
    exported[name] = (exported[name] ?? 0) + count;
    if (count > 0) progress.show(`Exporting: ${formatCounts(exported)}`);
  };
  const content =
    format === "dejabug" ? backupText(remote, onRows, progress) : joinPages(remote.document(format, project), onRows);
  await writeOut(file, content).finally(() => progress.clear());

  const { unreadable: _, ...counts } = exported;
  const answer = { format, workspace, file, exported: counts };
  const prose = oneLine(
    `Exported the ${workspace} workspace${file ? ` to ${file}` : ""}: ${formatCounts(counts) || "no rows"}.`,
  );
  if (file) print(options, answer, prose);
  else console.error(options.json ? JSON.stringify(answer) : prose);
}

async function* backupText(
  remote: RemoteTransfer,
  onRows: (list: string, count: number) => void,
  progress: Progress,
): AsyncGenerator<string> {
  for await (const { text, counts, note } of remote.backup()) {
    for (const [list, count] of Object.entries(counts)) onRows(list, count);
    if (note) progress.say(note);
    yield text;
  }
}
