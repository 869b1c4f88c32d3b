import { DurableObject } from "cloudflare:workers";
import { scryptAsync } from "@noble/hashes/scrypt.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { ObjectEnv } from "../env.ts";

export const MAX_WAITING = 32;
/** Self-hosted, this shares one thread with every tool call. */
const SLICE_MS = 2;

/** One for the gateway, and it stores nothing. A hash takes 32 MB and a third of a second, so they wait in line. */
export class PasswordHasher extends DurableObject<ObjectEnv> {
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  /** Undefined when the line is full. */
  async hash(password: string, salt: string, cost: { N: number; r: number; p: number }): Promise<string | undefined> {
    if (this.#waiting >= MAX_WAITING) return undefined;
    this.#waiting++;
    const hash = this.#queue.then(() => scryptAsync(password, salt, { ...cost, dkLen: 32, asyncTick: SLICE_MS }));
    this.#queue = hash.catch(() => {}).finally(() => this.#waiting--);
    return bytesToHex(await hash);
  }
}
