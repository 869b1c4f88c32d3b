import { resolve } from "node:path";
import { configPath } from "../../client/config.ts";
import { DEFAULT_CONFIG_PATH } from "../../client/config-path.ts";
import type { Client } from "../clients/client.ts";
import { configFiles, selectClients } from "../clients/index.ts";
import { readUserFile } from "../edits/user-file.ts";
import { type Entry, isRemote, readEntry, readFolderEntries, readLaunch } from "../setup/entry.ts";
import { shortPath } from "../setup/result.ts";
import { asFault, type Finding, fault, ok, suggestCommand, warning } from "./finding.ts";
import { findProgramProblem } from "./program.ts";

const API_KEY = /djb_[0-9a-f]{16}/;

export async function checkClients(): Promise<Finding[]> {
  const checks = selectClients({}).flatMap((client) =>
    configFiles(client).map((path) =>
      checkFile(client, path).catch(
        asFault(client.name, `Mend the file. ${suggestReinstall(client)}`, `${shortPath(path)}: `),
      ),
    ),
  );
  if (checks.length === 0) return [warning("Clients", "None was found.", suggestCommand("install --list"))];
  return (await Promise.all(checks)).flat();
}

async function checkFile(client: Client, path: string): Promise<Finding[]> {
  const { text } = await readUserFile(path);
  const entry = readEntry(client, text);
  const inFolders = readFolderEntries(client, text);
  const file = shortPath(path);

  const findings = entry ? [checkEntry(client, file, entry)] : [];
  const folders = inFolders.map(([folder]) => shortPath(folder)).join(", ");
  if (!entry) {
    const message = folders
      ? `Its entry has local scope, and works only in ${folders}.`
      : `${file} has no dejabug entry.`;
    findings.push(fault(client.name, message, suggestReinstall(client)));
  } else if (folders) {
    const remedy = "Run `claude mcp remove dejabug --scope local` there, unless you want that.";
    findings.push(warning(client.name, `An entry with local scope wins in ${folders}.`, remedy));
  }
  if (API_KEY.test(text) || (entry && holdsKey(entry))) {
    const remedy = `Take it out, and revoke it if the file was ever shared. ${suggestCommand("login")}`;
    findings.push(fault(client.name, `${file} holds a key in plain text.`, remedy));
  }
  return findings;
}

function checkEntry(client: Client, file: string, entry: Entry): Finding {
  const { name } = client;
  if (isRemote(entry)) return ok(name, `${file} connects by URL, so it reads your files only while a relay runs.`);

  const { command, args, env } = readLaunch(entry);
  const [level, trouble] = findProgramProblem([command, ...args], "mcp") ?? [];
  if (level)
    return { level, subject: name, message: `The entry in ${file} ${trouble}.`, remedy: suggestReinstall(client) };
  if (entry.disabled === true || entry.enabled === false)
    return warning(name, `The entry in ${file} is switched off.`, `Switch it on in ${name}.`);
  if ((env.DEJABUG_CONFIG_PATH ?? DEFAULT_CONFIG_PATH) !== resolve(configPath())) {
    const remedy = "Set DEJABUG_CONFIG_PATH alike in both, or the checks of the gateway and key do not hold for it.";
    return warning(name, `The entry in ${file} reads another Dejabug config than this shell.`, remedy);
  }
  return ok(name, file);
}

/** A reference such as `${env:NAME}` is not a key. */
function holdsKey(entry: Entry): boolean {
  const key = readLaunch(entry).env.DEJABUG_API_KEY;
  return typeof key === "string" && /^[^$%]/.test(key);
}

function suggestReinstall({ id }: Client): string {
  return suggestCommand(`install --client=${id}`);
}
