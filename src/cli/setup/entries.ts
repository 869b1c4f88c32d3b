import type { Client } from "../clients/client.ts";
import { foldersOf } from "../clients/folders.ts";
import { configFiles } from "../clients/index.ts";
import { addToFile, takeFromFile } from "../edits/edit-file.ts";
import { readTextFile } from "../edits/text-file.ts";
import { entryIn, isRemote, withEntry, withoutEntries } from "./entry.ts";
import { attempt, done, eachInTurn, type Outcome } from "./outcome.ts";

const REMOTE = "Its dejabug entry is a URL that you added, and stays.";

export function addEntries(clients: Client[], dryRun?: boolean): Promise<Outcome[]> {
  const files = clients.flatMap((client) => configFiles(client).map((path) => ({ client, path })));
  return eachInTurn(files, ({ client, path }) =>
    attempt({ what: client.name, path, paste: withEntry(client, "").trim() }, async () => {
      const entry = entryIn(client, (await readTextFile(path)).text);
      if (entry && isRemote(entry))
        return { status: "skipped", note: `${REMOTE} To use the local server instead, remove it and run this again.` };
      const edited = await addToFile(
        { path, dryRun },
        (text) => checked(client, withEntry(client, text)),
        (text) => client.format.emptyContainers(text, [client.section]),
      );
      return done(edited, entry ? "updated" : "added");
    }),
  );
}

export function removeEntries(clients: Client[], dryRun?: boolean): Promise<Outcome[]> {
  const files = clients.flatMap((client) => client.places(foldersOf()).map(({ file }) => ({ client, path: file })));
  return eachInTurn(files, ({ client, path }) =>
    attempt({ what: client.name, path }, async () => {
      const { text } = await readTextFile(path);
      // A file that does not mention us is not parsed, so a syntax error in it is not reported.
      if (!text.includes("dejabug")) return { status: "unchanged" };
      const entry = entryIn(client, text);
      const edited = await takeFromFile({ path, dryRun }, (current) => withoutEntries(client, current));
      if (!entry || !isRemote(entry)) return done(edited, "removed");
      return { status: edited.changed ? "removed" : "skipped", backup: edited.backup, note: REMOTE };
    }),
  );
}

/** Parses the edited text, so that we never write what the client could not read. */
function checked(client: Client, text: string): string {
  entryIn(client, text);
  return text;
}
