import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { killIfAlive, watchOver } from "../../relay/run/process-tree.ts";
import { processesOf } from "../../relay/run/processes.ts";

const GRACE_MS = 2_000;
const POLL_MS = 50;
const LIST_EVERY_MS = 5_000;
/** Only Linux shows another process's environment. Elsewhere an orphan is known by having been listed before. */
const SEES_MARKS = process.platform === "linux";

/** The dev server and all that it starts. They stay in our process group, or they could not read the terminal. */
export class Family {
  readonly #id = randomUUID();
  /** The command must start with this. */
  readonly env = { DEJABUG_RUN: this.#id };
  readonly #mark = `DEJABUG_RUN=${this.#id}`;
  #leader: number | undefined;
  #lastListed: number[] = [];

  adopt(pid: number): void {
    this.#leader = pid;
    watchOver(pid, this.#mark);
    if (!SEES_MARKS) setInterval(() => void this.pids(), LIST_EVERY_MS).unref();
  }

  async pids(): Promise<number[]> {
    if (this.#leader === undefined) return [];
    const listed = await processesOf(this.#leader, this.#mark);
    this.#lastListed = [...new Set([...listed, ...(SEES_MARKS ? [] : this.#lastListed.filter(isAlive))])];
    return this.#lastListed;
  }

  /** Asks whatever is left to stop, and then makes it. */
  async end(): Promise<void> {
    let left = await this.pids();
    for (const pid of left) killIfAlive(pid, "SIGTERM");
    for (const deadline = Date.now() + GRACE_MS; left.length > 0 && Date.now() < deadline; left = await this.pids())
      await sleep(POLL_MS);
    for (const pid of left) killIfAlive(pid);
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
