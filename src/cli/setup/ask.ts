import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../core/failure.ts";

const TYPED_AHEAD_MS = 200;
const CTRL_C = 3;

/** Ctrl-C at a question. */
export class Interrupted extends Failure {
  constructor() {
    super("refused", "Stopped. What is listed above is in place, and running setup again carries on from there.");
  }
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** Enter alone is yes. */
export async function ask(message: string): Promise<boolean> {
  const { confirm, isCancel } = await import("@clack/prompts");
  await discardTypedAhead();
  const answer = await confirm({ message });
  if (isCancel(answer)) throw new Interrupted();
  return answer;
}

/**
 * Discards keys typed before a question was shown, so they cannot answer it. An unfinished line can be read only in raw
 * mode.
 */
export async function discardTypedAhead(): Promise<void> {
  const discard = (typed: Buffer): void => {
    if (typed.includes(CTRL_C)) process.kill(process.pid, "SIGINT");
  };
  process.stdin.setRawMode(true).on("data", discard).resume();
  await sleep(TYPED_AHEAD_MS);
  process.stdin.off("data", discard).setRawMode(false);
}
