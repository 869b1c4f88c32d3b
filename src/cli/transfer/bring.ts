import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Account, storeNewKey, whoAmI } from "../../client/account.ts";
import { storedKey } from "../../client/binding.ts";
import { editConfig, readConfig, readKeyWorkspaceId } from "../../client/config.ts";
import { getCredentials } from "../../client/gateway.ts";
import { RemoteTransfer } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { applyEvent, type ErrorRecord } from "../../core/memory/record.ts";
import { allFixes } from "../../core/memory/stored-fixes.ts";
import { PRIVATE } from "../../core/principal.ts";
import type { Repository } from "../../core/projects/project.ts";
import type { ProjectLine } from "../../core/transfer/backup.ts";
import { isInvalid, type Tally } from "../../core/transfer/rows.ts";
import { canAsk } from "../setup/ask.ts";
import { oneLine } from "../terminal.ts";
import { BackupFile } from "./backup-file.ts";
import { ImportFile } from "./import-file.ts";
import { describePlace, formatCounts } from "./progress.ts";
import { removeAtExit } from "./remove-at-exit.ts";
import { describeTally } from "./send-rows.ts";
import { askToProceed } from "./session.ts";

type Contents = Record<"errors" | "fixes" | "sessions", number>;

export interface Offer {
  team: Account & { workspace: string };
  repository: Repository;
  /** The command that brings the memory without asking. */
  command: string;
  yes: boolean;
}

export interface OfferResult {
  lines: string[];
  brought?: Tally & { project: string };
  left_behind?: Contents & { project: string; command: string };
}

/** Offers to copy what the private workspace knows of one repository into a team, under the user's own name. */
export async function offerPrivateMemory(offer: Offer): Promise<OfferResult> {
  const own = await openPrivateWorkspace(offer.team.origin);
  if (!own) return { lines: ["No key of your private workspace is stored here, so nothing of it was brought."] };
  const folder = await mkdtemp(join(tmpdir(), "dejabug-bring-"));
  const remove = removeAtExit(folder);
  try {
    const backup = await downloadProject(own, offer.repository, join(folder, "backup.jsonl"));
    const [project] = (await backup?.listProjects()) ?? [];
    if (!backup || !project) return { lines: [] };
    const result = await bringIfWanted(backup, project, offer);
    if (!project.linked_to) return result;
    const remedy = `To share it, run \`dejabug export FILE --project ${project.linked_to}\` in a private folder, and import the file here.`;
    const note = `In private, this repository used the memory of another project, which stays private. ${remedy}`;
    return { ...result, lines: [...result.lines, note] };
  } finally {
    remove();
  }
}

async function bringIfWanted(backup: BackupFile, { id, name }: ProjectLine, offer: Offer): Promise<OfferResult> {
  const { team, repository, command, yes } = offer;
  const { contents, digest } = await summarise(backup);
  if (!formatCounts(contents)) return { lines: [] };
  const held = `Your private workspace has ${formatCounts(contents)} of ${name}`;
  const key = `${readKeyWorkspaceId(team.token)}/${id}`;
  const earlier = (await readConfig()).brought?.[key];
  if (earlier === digest && !yes) return { lines: [`${held}, which you have brought to ${team.workspace} already.`] };
  const left = earlier ? ". What is new since you last brought them was left behind." : ", which this left behind.";
  const leave = (remedy: string): OfferResult => ({
    lines: [held + left, remedy],
    left_behind: { project: name, ...contents, command },
  });
  if (!(await whoAmI(team)).scopes.includes("memory:write"))
    return leave(`You can only read in ${team.workspace}. Once you may write there, run: ${command}`);

  const plan = `${held}. Everyone in ${team.workspace} could read a copy, under your name. No other project is copied.`;
  const isWanted = yes || (canAsk() && (await askToProceed(plan, `Bring them to ${team.workspace}?`)));
  if (!isWanted) return leave(`To bring what ${team.workspace} lacks of them, under your name, run: ${command}`);

  const remote = new RemoteTransfer(team);
  const destination = await remote.destination({ repository });
  const tally = await backup.restore(remote, { into: destination.id });
  if (!formatCounts(tally.invalid)) await editConfig(() => [[["brought", key], digest]]);
  const lines = [`${held}.`, ...describeTally(tally, describePlace(team.workspace, destination.name))];
  return { lines, brought: { project: name, ...tally } };
}

/** Undefined when the only key that is stored is a team's. */
async function openPrivateWorkspace(origin: string): Promise<RemoteTransfer | undefined> {
  const config = await readConfig();
  const token =
    storedKey(config, PRIVATE) ?? (getCredentials(config, origin).login && (await storeNewKey(origin, PRIVATE)));
  const remote = token ? new RemoteTransfer({ origin, token, workspace: PRIVATE }) : undefined;
  return (await remote?.workspace()) === PRIVATE ? remote : undefined;
}

/** Undefined when the workspace has no project of that repository. */
async function downloadProject(
  remote: RemoteTransfer,
  repository: Repository,
  path: string,
): Promise<BackupFile | undefined> {
  async function* readText(): AsyncGenerator<string> {
    for await (const { text, note } of remote.backup({ repository })) {
      if (note) console.error(oneLine(note));
      yield text;
    }
  }
  try {
    await pipeline(readText(), createWriteStream(path));
  } catch (error) {
    if (error instanceof Failure && error.code === "not_found") return undefined;
    throw error;
  }
  return BackupFile.open(await ImportFile.open(path));
}

async function summarise(backup: BackupFile): Promise<{ contents: Contents; digest: string }> {
  const hash = createHash("sha256");
  const records = new Map<string, ErrorRecord>();
  let sessions = 0;
  for await (const { row } of backup.rows()) {
    if (isInvalid(row) || row.kind === "project") continue;
    hash.update(JSON.stringify(row));
    if (row.kind === "session") sessions++;
    if (row.kind !== "event") continue;
    const record = applyEvent(records.get(row.event.signature), row.event);
    if (record) records.set(row.event.signature, record);
  }
  const contents = { errors: records.size, fixes: [...records.values()].flatMap(allFixes).length, sessions };
  return { contents, digest: hash.digest("base64url") };
}
