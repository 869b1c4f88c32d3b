import * as z from "zod";
import type { Root } from "../../relay/root.ts";
import { isDebuggerTool } from "./catalogue.ts";
import type { ClientFolders, Folders } from "./folders.ts";

const Text = z.string().min(1).optional().catch(undefined);
const Hints = z.object({ projectRoot: Text, filePath: Text, path: Text, debugLogId: Text });
const Handles = z.object({ debug_log_id: Text });

export interface Call {
  name: string;
  args: Record<string, unknown>;
}

/** Which checkout a call is about. One that follows up another names no folder, and must reach the same workspace. */
export class Routing {
  readonly #folders: Folders;
  readonly #folderOfLog = new Map<string, string>();
  #folderOfTarget: string | undefined;

  constructor(folders: Folders) {
    this.#folders = folders;
  }

  async rootFor({ name, args }: Call, ofClient: ClientFolders): Promise<Root | undefined> {
    const { projectRoot, filePath, path, debugLogId = "" } = Hints.parse(args);
    const followsTarget = isDebuggerTool(name) && !args.target && !args.attach;
    const folder = projectRoot ?? (followsTarget ? this.#folderOfTarget : this.#folderOfLog.get(debugLogId));
    if (folder) return this.#folders.named(folder, ofClient);
    return (await this.#folders.ofFile(filePath ?? path ?? "")) ?? this.#folders.usual(ofClient);
  }

  noteAnswer({ name }: Call, root: Root, answer: unknown): void {
    const log = Handles.safeParse(answer).data?.debug_log_id;
    if (log) this.#folderOfLog.set(log, root.path);
    if (name === "reset") this.#folderOfTarget = root.path;
  }
}
