import type { Connection } from "../protocol/connection.ts";
import { StackTrace, Threads } from "../protocol/messages.ts";
import type { Call } from "../session/stack.ts";

/** How delve marks a goroutine that was running, and so could have come to a breakpoint. */
const ON_A_THREAD = /\(Thread \d+\)$/;

/** delve reports one goroutine at each stop. Any other is known by standing where one has been reported before. */
export function goroutinesAlongside(connection: Connection): (reported: Call) => Promise<number[]> {
  const addresses = new Set<string>();
  return async ({ threadId: reported, address }) => {
    if (address) addresses.add(address);
    const { threads } = await connection.ask("threads", {}, Threads);
    const found: number[] = [];
    for (const { id } of threads.filter(({ id, name }) => id !== reported && ON_A_THREAD.test(name))) {
      const trace = await connection.ask("stackTrace", { threadId: id, levels: 1 }, StackTrace).catch(() => undefined);
      if (addresses.has(trace?.stackFrames[0]?.instructionPointerReference ?? "")) found.push(id);
    }
    return found;
  };
}
