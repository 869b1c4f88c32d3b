import { setTimeout as sleep } from "node:timers/promises";

const TYPED_AHEAD_MS = 200;
const CTRL_C = 3;

/** What was typed before a question was shown is no answer to it. Only raw mode gives up an unfinished line. */
export async function discardTypedAhead(): Promise<void> {
  const discard = (typed: Buffer): void => {
    if (typed.includes(CTRL_C)) process.kill(process.pid, "SIGINT");
  };
  process.stdin.setRawMode(true).on("data", discard).resume();
  await sleep(TYPED_AHEAD_MS);
  process.stdin.off("data", discard).setRawMode(false);
}
