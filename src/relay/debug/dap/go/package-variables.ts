import { posix } from "node:path";
import type { Connection } from "../protocol/connection.ts";
import { Entries, Scopes } from "../protocol/messages.ts";
import type { Call } from "../session/stack.ts";

/** Listing a package's variables takes delve longer than all the rest of a step, so it is done once for their names. */
export function packageVariables(connection: Connection): (call: Call) => Promise<string[]> {
  const byFolder = new Map<string, string[]>();
  const show = (isShown: boolean): Promise<void> =>
    connection.tell("evaluate", { expression: `dlv config showGlobalVariables ${isShown}`, context: "repl" });

  async function list(frameId: number): Promise<string[]> {
    await show(true);
    const { scopes } = await connection.ask("scopes", { frameId }, Scopes).finally(() => show(false));
    const variablesReference = scopes.find(({ name }) => name.startsWith("Globals"))?.variablesReference;
    if (!variablesReference) return [];
    return (await connection.ask("variables", { variablesReference }, Entries)).variables.map(({ name }) => name);
  }

  let turn = Promise.resolve<string[]>([]);
  return ({ id, path = "" }) => {
    const folder = posix.dirname(path);
    // In turn, since the setting is shared.
    turn = turn
      .then(async () => {
        const names = byFolder.get(folder) ?? (await list(id));
        byFolder.set(folder, names);
        return names;
      })
      .catch(() => []);
    return turn;
  };
}
