import type { Client } from "../clients/client.ts";
import { getSystemFolders } from "../clients/folders.ts";
import { configFiles } from "../clients/index.ts";
import { addToFile, removeFromFile } from "../edits/edit-file.ts";
import { readUserFile } from "../edits/user-file.ts";
import { deleteEntries, isRemote, readEntry, upsertEntry } from "./entry.ts";
import { mapInSequence, type SetupResult, toChangeResult, tryChange } from "./result.ts";

const REMOTE = "Its dejabug entry is a URL that you added, and stays.";

export function addEntries(clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  const files = clients.flatMap((client) => configFiles(client).map((path) => ({ client, path })));
  return mapInSequence(files, ({ client, path }) =>
    tryChange({ what: client.name, path, paste: upsertEntry(client, "").trim() }, async () => {
      const entry = readEntry(client, (await readUserFile(path)).text);
      if (entry && isRemote(entry))
        return { status: "skipped", note: `${REMOTE} To use the local server instead, remove it and run this again.` };
      const edited = await addToFile(
        { path, dryRun },
        (text) => requireReadable(client, upsertEntry(client, text)),
        (text) => client.format.emptyContainers(text, [client.section]),
      );
      return toChangeResult(edited, entry ? "updated" : "added");
    }),
  );
}

export function removeEntries(clients: Client[], dryRun?: boolean): Promise<SetupResult[]> {
  const files = clients.flatMap((client) =>
    client.places(getSystemFolders()).map(({ file }) => ({ client, path: file })),
  );
  return mapInSequence(files, ({ client, path }) =>
    tryChange({ what: client.name, path }, async () => {
      const { text } = await readUserFile(path);
      // A file that does not mention us is not parsed, so a syntax error in it is not reported.
      if (!text.includes("dejabug")) return { status: "unchanged" };
      const entry = readEntry(client, text);
      const edited = await removeFromFile({ path, dryRun }, (current) => deleteEntries(client, current));
      if (!entry || !isRemote(entry)) return toChangeResult(edited, "removed");
      return { status: edited.changed ? "removed" : "skipped", backup: edited.backup, note: REMOTE };
    }),
  );
}

/** Parses the edited text, so that we never write what the client could not read. */
function requireReadable(client: Client, text: string): string {
  readEntry(client, text);
  return text;
}
