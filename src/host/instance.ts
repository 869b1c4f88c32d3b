import { rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { Failure, getErrorCode } from "../core/failure.ts";
import { getLayout, type Layout } from "./folder/data-folder.ts";
import { writePrivateFile } from "./folder/durable.ts";
import { tryLock } from "./folder/lock.ts";

const instanceSchema = z.object({
  url: z.string(),
  adminToken: z.string(),
  pid: z.int(),
  children: z.object({ workerd: z.int(), database: z.int().optional() }),
});

/** What a running gateway tells the other commands of the user who owns its data folder. */
export type Instance = z.infer<typeof instanceSchema>;

export async function readInstance(dataDir: string): Promise<Instance> {
  const layout = getLayout(dataDir);
  const instance = await readRecord(layout.instance);
  // A killed gateway leaves its file behind, and its pid and port may belong to anyone by now.
  if (instance && isLocked(layout.lock)) return instance;
  const remedy = "start one with `dejabug gateway` (in a clone, `npm start`), or name its folder with --data.";
  throw new Failure("unavailable", `No gateway is running on ${layout.root}: ${remedy}`);
}

export function writeInstance(layout: Layout, instance: Instance): void {
  writePrivateFile(layout.instance, `${JSON.stringify(instance, null, 2)}\n`);
}

export function removeInstance(layout: Layout): void {
  rmSync(layout.instance, { force: true });
}

async function readRecord(path: string): Promise<Instance | undefined> {
  try {
    return instanceSchema.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    if (getErrorCode(error) !== "EACCES") return undefined;
    throw new Failure("forbidden", `Cannot read ${path}: run this as the user who runs the gateway.`);
  }
}

function isLocked(path: string): boolean {
  const lock = tryLock(path);
  lock?.release();
  return lock === undefined;
}
