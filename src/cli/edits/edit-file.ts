import type { Stats } from "node:fs";
import { access, constants, mkdir, readFile, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { besideConfig } from "../../client/config-path.ts";
import { detectLineEnd } from "../../client/jsonc-edit.ts";
import { replaceFile, resolveLinks } from "../../client/private-file.ts";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { type SavedText, savedText } from "../../relay/files/saved-text.ts";
import { type Container, readReceipts, restoreContainers, updateReceipts } from "./receipts.ts";

/** A user's file, read so that it can be written back in the same encoding. */
interface UserFile extends SavedText {
  /** Undefined when there is no such file. */
  saved: { bytes: Buffer; stats: Stats } | undefined;
}

interface EditRequest {
  path: string;
  dryRun?: boolean;
  /** A rule or a skill: not secret, and in a folder where a backup would be committed or read by an agent. */
  isProse?: boolean;
}

export interface EditResult {
  changed: boolean;
  backup?: string;
}

/** Adds our entry to a file, and records what `removeFromFile` needs to undo that. */
export async function addToFile(
  request: EditRequest,
  add: (text: string) => string,
  containersIn: (text: string) => Container[] = () => [],
): Promise<EditResult> {
  const file = await readUserFile(request.path);
  const text = add(file.text);
  if (text === file.text) return { changed: false };

  return write(request, file, text, async (real) => {
    const madeFolder = await mkdir(dirname(real), { recursive: true });
    await updateReceipts(({ files, madeFolders }) => {
      const earlier = file.saved && files[real];
      const all = [...(earlier?.containers ?? []), ...containersIn(file.text)];
      const containers = [...new Map(all.map((each) => [each.path.join("\n"), each])).values()];
      files[real] = { madeFile: earlier?.madeFile ?? !file.saved, containers };
      for (let folder = dirname(real); madeFolder && folder.length >= madeFolder.length; folder = dirname(folder))
        madeFolders.push(folder);
    });
  });
}

/** Removes our entry, and any object, file or folder that was created only to hold it. */
export async function removeFromFile(request: EditRequest, take: (text: string) => string): Promise<EditResult> {
  const file = await readUserFile(request.path);
  const taken = take(file.text);
  if (taken === file.text) return { changed: false };

  const real = await resolveLinks(request.path);
  const receipt = readReceipts().files[real];
  const text = restoreContainers(taken, receipt?.containers ?? []);
  const shouldDelete = text === "" && (receipt?.madeFile ?? request.isProse);
  const edited = await write(request, file, shouldDelete ? undefined : text);
  if (!request.dryRun) await removeReceipt(real);
  return edited;
}

/** With no text, deletes the file. */
async function write(
  { path, dryRun, isProse }: EditRequest,
  { saved, encode }: UserFile,
  text: string | undefined,
  prepare?: (real: string) => Promise<void>,
): Promise<EditResult> {
  const bytes = text === undefined ? undefined : encode(text);
  try {
    // A rename would replace a read-only file all the same.
    if (saved && (saved.stats.mode & 0o222) === 0) throw new Failure("refused", "It is read-only.");
    if (saved) await access(path, constants.W_OK);
    if (dryRun) return { changed: true };

    const real = await resolveLinks(path);
    await prepare?.(real);
    const backup = saved && (await backUp(path, saved, isProse || !bytes));
    if (bytes) await replaceFile(real, bytes, saved?.stats ?? { mode: isProse ? 0o644 : 0o600 });
    else await rm(real);
    return { changed: true, backup };
  } catch (error) {
    if (error instanceof Failure || !getErrorCode(error)) throw error;
    throw new Failure("invalid_argument", `It cannot be written (${getErrorCode(error)}).`);
  }
}

async function backUp(path: string, { bytes, stats }: NonNullable<UserFile["saved"]>, aside: boolean): Promise<string> {
  const folder = aside ? resolve(besideConfig("backups")) : dirname(path);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const backup = join(folder, `${basename(path)}.dejabug-backup-${new Date().toISOString().replace(/[-:.]/g, "")}`);
  try {
    await writeFile(backup, bytes, { mode: stats.mode & 0o600, flag: "wx", flush: true });
    return backup;
  } catch (error) {
    if (getErrorCode(error) !== "EEXIST") throw error;
    return backUp(path, { bytes, stats }, aside);
  }
}

function removeReceipt(real: string): Promise<void> {
  return updateReceipts(async (receipts) => {
    delete receipts.files[real];
    const remaining: string[] = [];
    // Deepest first. rmdir refuses a folder that holds anything.
    for (const folder of receipts.madeFolders.toSorted((a, b) => b.length - a.length))
      await rmdir(folder).catch(() => remaining.push(folder));
    receipts.madeFolders = remaining;
  });
}

export async function readUserFile(path: string): Promise<UserFile> {
  const saved = await readSaved(path);
  return { ...savedText(saved?.bytes ?? Buffer.alloc(0)), saved };
}

async function readSaved(path: string): Promise<UserFile["saved"]> {
  try {
    const stats = await stat(path);
    if (stats.isFile()) return { stats, bytes: await readFile(path) };
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw new Failure("invalid_argument", `It cannot be read (${getErrorCode(error) ?? getErrorMessage(error)}).`);
  }
  throw new Failure("invalid_argument", "It is not a file.");
}

/** Adds lines after a blank one. The text ends as it did, with or without a newline, so this can be undone exactly. */
export function appendBlock(text: string, block: string): string {
  const eol = detectLineEnd(text);
  const lines = block.replaceAll("\n", eol);
  if (text === "") return lines + eol;
  const body = text.replace(/\r?\n$/, "");
  return body + eol + eol + lines + text.slice(body.length);
}

/** Takes out whole lines, and the blank one that `appendBlock` put before them. */
export function removeBlock(text: string, start: number, end: number): string {
  const after = text.slice(end);
  if (start === 0) return after.replace(/^(?:\r?\n){1,2}/, "");
  return text.slice(0, start).replace(/(?:\r?\n){1,2}$/, "") + after;
}
