import { setTimeout as sleep } from "node:timers/promises";
import type { Ending } from "./process-tree.ts";
import type { Trigger, TriggerAnswer } from "./trigger.ts";

/** A `ProcessTree`, or a program under a debugger. */
interface RunningProgram {
  readonly ended: Promise<Ending>;
  pids(): Promise<number[]>;
}

export interface WaitOptions {
  timeoutMs: number;
  signal: AbortSignal;
  /** A request to send once the program listens. Its answer ends the wait, since a server would never exit. */
  trigger?: Trigger | undefined;
  /** How long to go on waiting after that answer. */
  settleMs?: number;
  /** Runs when the time is up, while the trigger's request is still open. */
  onTimeout?(): Promise<void>;
}

export interface RunOutcome extends Ending {
  /** `stopped` means that the trigger was answered or the signal aborted. */
  status: "exited" | "timed_out" | "stopped";
  trigger?: TriggerAnswer | undefined;
  /** When the trigger's request was sent. */
  sentAt?: number | undefined;
}

/** Waits until a program exits, answers its trigger, runs out of time or is abandoned. The caller then kills it. */
export async function waitForEnd(program: RunningProgram, options: WaitOptions): Promise<RunOutcome> {
  const { timeoutMs, trigger, settleMs = 0 } = options;
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  const stopped: RunOutcome = { status: "stopped" };
  let sentAt: number | undefined;
  const onSend = (): void => {
    sentAt = Date.now();
  };
  const answer = trigger?.tryFire(() => program.pids(), signal, onSend);
  try {
    const outcome = await Promise.race<RunOutcome>([
      program.ended.then((ending) => ({ status: "exited", ...ending })),
      sleep<RunOutcome>(timeoutMs, { status: "timed_out" }, { signal }).catch(() => stopped),
      ...(answer ? [answer.then(() => sleep(settleMs, stopped))] : []),
    ]);
    if (outcome.status === "timed_out") await options.onTimeout?.();
    finished.abort();
    return { ...outcome, trigger: await answer, sentAt };
  } finally {
    finished.abort();
  }
}
