import * as z from "zod";
import type { Root } from "../../relay/root.ts";
import type { AllowedFolders, ClientFolders } from "./allowed-folders.ts";
import { isDebuggerTool } from "./catalogue.ts";

const Text = z.string().min(1).optional().catch(undefined);
const Hints = z.object({
  project: Text,
  projectRoot: Text,
  filePath: Text,
  path: Text,
  cwd: Text,
  debugLogId: Text,
  sessionId: Text,
  session_id: Text,
  name: Text,
  files: z.array(Text).catch([]),
  target: z.object({ cwd: Text }).optional().catch(undefined),
});
const Handles = z.object({ debug_log_id: Text, sessionId: Text, session_id: Text, name: Text });

const LAST_TARGET = "target";

export interface Call {
  name: string;
  args: Record<string, unknown>;
}

/**
 * Picks the checkout for a call. A follow-up names only an id, such as `debugLogId`, so the folder of each returned id
 * is remembered.
 */
export class CallRouter {
  readonly #folders: AllowedFolders;
  readonly #folderByHandle = new Map<string | undefined, string>();

  constructor(folders: AllowedFolders) {
    this.#folders = folders;
  }

  async findRoot({ name: tool, args }: Call, clientFolders: ClientFolders): Promise<Root | undefined> {
    const { project, projectRoot, filePath, path, cwd, files, target, name, ...ids } = Hints.parse(args);
    const followsTarget = isDebuggerTool(tool) && !args.target && !args.attach;
    const handle = followsTarget ? targetHandle(name) : (ids.debugLogId ?? ids.sessionId ?? ids.session_id);
    const folder = projectRoot ?? this.#folderByHandle.get(handle);
    if (folder) return this.#folders.requireRoot(folder, clientFolders);

    const called = project && (await this.#folders.findByName(project, clientFolders));
    if (called) return called;
    for (const place of [filePath, path, cwd, target?.cwd, files[0]]) {
      const root = place && (await this.#folders.findByPath(place, clientFolders));
      if (root) return root;
    }
    return this.#folders.findDefault(clientFolders);
  }

  recordHandles({ name: tool }: Call, root: Root, answer: unknown): void {
    const { name, ...ids } = Handles.safeParse(answer).data ?? {};
    const handles = tool === "reset" ? [LAST_TARGET, targetHandle(name)] : Object.values(ids);
    for (const handle of handles) if (handle) this.#folderByHandle.set(handle, root.path);
  }
}

function targetHandle(name: string | undefined): string {
  return name ? `${LAST_TARGET} ${name}` : LAST_TARGET;
}
