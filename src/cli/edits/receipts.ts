import { rm } from "node:fs/promises";
import { parseTree } from "jsonc-parser";
import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { applyEdit, nodeAt } from "../../client/jsonc-edit.ts";
import { replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";

/** An object or list that was missing (`was` is null) or empty before we added to it. Uninstalling needs to know. */
const Container = z.object({ path: z.array(z.string()), was: z.string().nullable() });
export type Container = z.infer<typeof Container>;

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

/** The missing or empty containers along `path`, including its end, outermost first. */
export function emptyContainers(text: string, path: string[]): Container[] {
  const root = parseTree(text);
  return [[], ...path.map((_, at) => path.slice(0, at + 1))].flatMap((path): Container[] => {
    const node = nodeAt(root, path);
    if (node?.children?.length) return [];
    if (path.length === 0) return [{ path, was: text }];
    return [{ path, was: node ? text.slice(node.offset, node.offset + node.length) : null }];
  });
}

/** Restores each container that is empty again. One that has gained a member or a comment is left alone. */
export function restoreContainers(text: string, containers: Container[]): string {
  return containers.toSorted((a, b) => b.path.length - a.path.length).reduce(restore, text);
}

function restore(text: string, { path, was }: Container): string {
  const node = path.length === 0 ? { offset: 0, length: text.length } : nodeAt(parseTree(text), path);
  if (!node) return text;
  const [start, end] = [node.offset, node.offset + node.length];
  const now = stripWhitespace(text.slice(start, end));
  if (was === null) return now === "{}" || now === "[]" ? applyEdit(text, [path, undefined]) : text;
  const isAsItWas = now === stripWhitespace(was) || now === `${stripWhitespace(was)}{}`;
  return isAsItWas ? text.slice(0, start) + was + text.slice(end) : text;
}

function stripWhitespace(text: string): string {
  return text.replace(/\s/g, "");
}
