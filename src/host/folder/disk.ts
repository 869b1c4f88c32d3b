import { once } from "node:events";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { LOW_DISK_BYTES } from "../../core/disk.ts";
import { getErrorCode } from "../../core/failure.ts";
import { getAddress } from "../port.ts";
import type { Layout } from "./data-folder.ts";

export function isOutOfSpace(error: unknown): boolean {
  return getErrorCode(error) === "ENOSPC" || getErrorCode(error) === "EDQUOT";
}

export function isLowOnDisk(layout: Layout): boolean {
  return measureFreeBytes(layout) < LOW_DISK_BYTES;
}

/** Tells the Worker, on loopback, how many bytes are free. workerd hides from it why an object's write failed. */
export async function serveFreeBytes(layout: Layout): Promise<{ url: string; close(): void }> {
  const server = createServer((_, response) => {
    response.writeHead(200, { connection: "close" }).end(String(measureFreeBytes(layout)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${getAddress(server).port}`, close: () => server.close().closeAllConnections() };
}

/** The least of the folders that grow, since each can be a mount of its own. */
function measureFreeBytes({ root, objects, postgres }: Layout): number {
  try {
    // A user's quota, or a lack of inodes, shows only in a write.
    const probe = join(root, "disk-probe.tmp");
    try {
      writeFileSync(probe, "\n");
    } finally {
      rmSync(probe, { force: true });
    }
    const disks = [root, objects, postgres].filter(existsSync).map((folder) => statfsSync(folder));
    return Math.min(...disks.map(({ bavail, bfree, bsize }) => (process.getuid?.() === 0 ? bfree : bavail) * bsize));
  } catch (error) {
    return isOutOfSpace(error) ? 0 : Number.MAX_SAFE_INTEGER;
  }
}
