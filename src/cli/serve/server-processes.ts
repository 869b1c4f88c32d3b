import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { killIfAlive, startWatcher } from "../../relay/run/process-tree.ts";
import { listProcessTree } from "../../relay/run/processes.ts";

const GRACE_MS = 2_000;
const POLL_MS = 50;
const LIST_EVERY_MS = 5_000;
/** Only Linux exposes another process's environment. Elsewhere, orphans are tracked by listing processes regularly. */
const CAN_READ_ENVIRONMENTS = process.platform === "linux";

/** The dev server and its descendants. They stay in our process group, or they could not read the terminal. */
export class ServerProcesses {
  readonly #id = randomUUID();
  /** Add this to the command's environment. It marks every descendant. */
  readonly env = { DEJABUG_RUN: this.#id };
  readonly #mark = `DEJABUG_RUN=${this.#id}`;
  #leader: number | undefined;
  #lastListed: number[] = [];

  track(pid: number): void {
    this.#leader = pid;
    startWatcher(pid, this.#mark);
    if (!CAN_READ_ENVIRONMENTS) setInterval(() => void this.pids(), LIST_EVERY_MS).unref();
  }

  async pids(): Promise<number[]> {
    if (this.#leader === undefined) return [];
    const listed = await listProcessTree(this.#leader, this.#mark);
    this.#lastListed = [...new Set([...listed, ...(CAN_READ_ENVIRONMENTS ? [] : this.#lastListed.filter(isAlive))])];
    return this.#lastListed;
  }

  /** Sends SIGTERM to the remaining processes, and SIGKILL after a grace period. */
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
