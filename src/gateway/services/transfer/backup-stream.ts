import { recordAudit } from "../../../db/audit.ts";
import { asFailure } from "../../http/failures.ts";
import { type BackupPage, backupPage } from "./backup.ts";
import type { Mover } from "./caller.ts";

/**
 * A whole backup, read as fast as it is taken. `admit` is asked before each page, and the first is read before this
 * returns, so that a refusal can still be a page. A later failure breaks the stream off, before the file's end marker.
 */
export async function backupStream(
  admit: () => Promise<Mover>,
  requestId: string,
): Promise<ReadableStream<Uint8Array>> {
  const read = async (cursor: string | undefined): Promise<BackupPage> => {
    const mover = await admit();
    const page = await backupPage(mover, cursor);
    if (page.note) await recordGap(mover);
    return page;
  };
  const encoder = new TextEncoder();
  let page = await read(undefined);
  return new ReadableStream({
    start: (controller) => controller.enqueue(encoder.encode(page.text)),
    async pull(controller) {
      do {
        if (page.next_cursor === undefined) return controller.close();
        page = await read(page.next_cursor).catch((error: unknown) =>
          Promise.reject(asFailure(error, "backup", requestId)),
        );
      } while (page.text === "");
      controller.enqueue(encoder.encode(page.text));
    },
  });
}

/** A download has no terminal to say it on. */
function recordGap({ principal: { workspace, user }, journal }: Mover): Promise<void> {
  const entry = { workspaceId: workspace.id, actor: user.email, subject: workspace.name };
  const detail = "lacks memory events that Postgres has refused";
  return recordAudit(journal.settings, { ...entry, action: "backup_exported", detail });
}
