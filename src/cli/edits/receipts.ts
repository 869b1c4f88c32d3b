import { readFile, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { configPath } from "../../client/config.ts";
import { replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { parseJson } from "../../core/json.ts";
import { Container } from "./containers.ts";

/** What `uninstall` must know to leave a file as it was found, and cannot tell by reading it. */
const Receipt = z.object({ madeFile: z.boolean(), containers: z.array(Container) });

const Receipts = z.object({ files: z.record(z.string(), Receipt), madeFolders: z.array(z.string()) });
type Receipts = z.infer<typeof Receipts>;

export function besideConfig(name: string): string {
  return join(dirname(resolve(configPath())), name);
}

/** Without them our entries still come out, and only an empty object or file may stay behind. */
export async function readReceipts(): Promise<Receipts> {
  const text = await readFile(besideConfig("installed.json"), "utf8").catch(() => "");
  return parseJson(Receipts, text) ?? { files: {}, madeFolders: [] };
}

export function updateReceipts(update: (receipts: Receipts) => void | Promise<void>): Promise<void> {
  const path = besideConfig("installed.json");
  return whileLocked(path, async () => {
    const receipts = await readReceipts();
    await update(receipts);
    if (Object.keys(receipts.files).length === 0) await rm(path, { force: true });
    else await replacePrivateFile(path, `${JSON.stringify(receipts, null, 2)}\n`);
  });
}
