import { Failure } from "../../core/failure.ts";
import { discardTypedAhead } from "../typed-ahead.ts";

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
