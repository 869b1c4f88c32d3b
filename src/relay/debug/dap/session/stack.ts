import type { VisibleFiles } from "../../visible-files.ts";
import type { Connection } from "../protocol/connection.ts";
import { StackTrace, Threads } from "../protocol/messages.ts";

/** Enough to reach own code from deep in a library, without walking the whole of a stack overflow. */
const LEVELS = 200;
const SEARCHED_THREADS = 50;
/** debugpy lists the frames of an exception's causes after the stack itself. */
const CHAINED = /^\[Chained Exc: /;
/** debugpy's note of where it stopped, and the hash that ends a Rust symbol. */
const DECORATION = / \(Current frame\)$|::h[\da-f]{16}$/;

/** A frame, in own code or not. */
export interface StackFrame {
  id: number;
  threadId: number;
  /** 0 is the innermost. */
  level: number;
  name: string;
  /** Root-relative, and only for own code. */
  path: string | undefined;
  line: number;
  address: string | undefined;
}

type OwnFrame = StackFrame & { path: string };

export function isOwn(call: StackFrame): call is OwnFrame {
  return call.path !== undefined;
}

export async function readStack(connection: Connection, files: VisibleFiles, threadId: number): Promise<StackFrame[]> {
  const { stackFrames } = await connection.ask("stackTrace", { threadId, startFrame: 0, levels: LEVELS }, StackTrace);
  const frames = stackFrames
    .filter(({ name }) => !CHAINED.test(name))
    .map(async ({ id, name, line, source, instructionPointerReference: address }, level) => {
      // lldb makes up a path for disassembly, which it marks with a reference.
      const path = source?.path && !source.sourceReference && line > 0 ? await files.find(source.path) : undefined;
      return { id, threadId, level, name: name.replace(DECORATION, ""), path, line, address };
    });
  return Promise.all(frames);
}

/** A pause, a deadlock or a timeout can be reported on a thread of the runtime's, which would show nothing. */
export async function findStackWithOwnCode(
  connection: Connection,
  files: VisibleFiles,
): Promise<StackFrame[] | undefined> {
  const { threads } = await connection.ask("threads", {}, Threads);
  for (const { id } of threads.slice(0, SEARCHED_THREADS)) {
    const stack = await readStack(connection, files, id).catch(() => []);
    if (stack.some(isOwn)) return stack;
  }
  return undefined;
}
