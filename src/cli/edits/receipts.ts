import { rm } from "node:fs/promises";
import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";
import { Container } from "./containers.ts";

/** What `uninstall` needs to restore a file exactly, and cannot tell from the file itself. */
const Receipt = z.object({ madeFile: z.boolean(), containers: z.array(Container) });

const Receipts = z.object({ files: z.record(z.string(), Receipt), madeFolders: z.array(z.string()) });
type Receipts = z.infer<typeof Receipts>;

/** Empty if the file is lost. Uninstalling still works then, but may leave an empty object or file behind. */
export function readReceipts(): Receipts {
  return parseJson(Receipts, readIfThere(besideConfig("installed.json"))) ?? { files: {}, madeFolders: [] };
}

export function updateReceipts(update: (receipts: Receipts) => void | Promise<void>): Promise<void> {
  const path = besideConfig("installed.json");
  return whileLocked(path, async () => {
    const receipts = readReceipts();
    await update(receipts);
    if (Object.keys(receipts.files).length === 0) await rm(path, { force: true });
    else await replacePrivateFile(path, `${JSON.stringify(receipts, null, 2)}\n`);
  });
}
