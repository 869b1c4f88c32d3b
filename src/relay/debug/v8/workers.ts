import * as z from "zod";
import { Channel } from "./channel.ts";

const Session = z.object({ sessionId: z.string() });
const Attached = Session.extend({ workerInfo: z.object({ workerId: z.string() }), waitingForDebugger: z.boolean() });

/** Gives each worker thread of a Node process a channel of its own. One that starts later waits to be released. */
export function watchWorkers(
  main: Channel,
  { existing }: { existing: "attach" | "ignore" },
  onWorker: (channel: Channel, id: string) => void,
): Promise<void> {
  const workers = new Map<string, Channel>();
  main.on("NodeWorker.attachedToWorker", Attached, ({ sessionId, workerInfo, waitingForDebugger }) => {
    if (!waitingForDebugger && existing === "ignore") return void main.post("NodeWorker.detach", { sessionId });
    const worker = new Channel((message) => main.post("NodeWorker.sendMessageToWorker", { sessionId, message }));
    workers.set(sessionId, worker);
    onWorker(worker, workerInfo.workerId);
  });
  main.on("NodeWorker.receivedMessageFromWorker", Session.extend({ message: z.string() }), ({ sessionId, message }) =>
    workers.get(sessionId)?.receive(message),
  );
  main.on("NodeWorker.detachedFromWorker", Session, ({ sessionId }) => {
    workers.get(sessionId)?.close();
    workers.delete(sessionId);
  });
  main.onClose(() => {
    for (const worker of workers.values()) worker.close();
  });
  return main.post("NodeWorker.enable", { waitForDebuggerOnStart: true });
}
