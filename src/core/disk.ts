import * as z from "zod";
import { Failure } from "./failure.ts";

/** With less room than this, the disk is taken for the cause of a failure. Postgres adds to its log 16 MB at a time. */
export const LOW_DISK_BYTES = 32_000_000;
/** With less room than this, a gateway is not ready, even if nothing has failed yet. */
export const FULL_DISK_BYTES = 1_000_000;

export interface DiskSettings {
  /** Self-hosted, where the launcher says how many bytes are free in the data folder. */
  DISK_URL?: string | undefined;
  /** Self-hosted, `fetch` reaches public addresses only. This also reaches those that the operator has named. */
  PRIVATE_NETWORK?: { fetch(url: string, init?: RequestInit): Promise<Response> } | undefined;
}

export function diskIsFull(disk: string, cause?: unknown): Failure {
  const remedy = "Try again once the gateway's operator has made room. What it has already stored is safe.";
  return new Failure("unavailable", `${disk} is full. ${remedy}`, { cause });
}

/** Throws if the data folder has less room than `bytes`. On Cloudflare there is no such folder. */
export async function requireDiskRoom(settings: DiskSettings, bytes: number, cause?: unknown): Promise<void> {
  if (!settings.DISK_URL || !settings.PRIVATE_NETWORK) return;
  const free = await settings.PRIVATE_NETWORK.fetch(settings.DISK_URL)
    .then(async (response) => z.number().parse(await response.json()))
    .catch(() => Number.POSITIVE_INFINITY);
  if (free < bytes) throw diskIsFull("The gateway's disk", cause);
}
