import * as z from "zod";
import type { Account } from "../../client/account.ts";
import { type Learned, RemoteMemory } from "../../client/memory.ts";
import { digest } from "../../core/digest.ts";
import { Failure, toResult, unlessDefect } from "../../core/failure.ts";
import { listPatchedFiles } from "../../core/fixes/diff.ts";
import { describeRetracting } from "../../core/memory/retracting.ts";
import { Repository } from "../../core/projects/project.ts";
import { Proof } from "../../core/protocol/proof.ts";
import { describeRepository } from "../git/repository.ts";
import type { Root } from "../root.ts";
import { NoteFolder } from "./note-folder.ts";
import { folderFor, nameForNow, WEEK_MS } from "./notes.ts";

export const SavedProof = Proof.omit({ failedMsAgo: true }).extend({ failedAt: z.number() });
export type SavedProof = z.infer<typeof SavedProof>;

const Entry = z.object({
  rootId: z.string(),
  repository: Repository,
  /** A digest of the key that it was to be sent with, and that key's workspace, if known. */
  key: z.string().optional(),
  workspace: z.string().optional(),
  proof: SavedProof,
  /** It also went with a `debug_verify` answer, which has told the user. */
  isAnswered: z.boolean(),
});
type Entry = z.infer<typeof Entry>;

/** Hears what the checkout's user should be told. */
export type Tell = (lines: string[]) => unknown;

export function toSent({ failedAt, ...proof }: SavedProof): Proof {
  return { ...proof, failedMsAgo: Math.max(Date.now() - failedAt, 0) };
}

/** Proofs on their way to the gateway. They are on disk until it has them, and any later contact sends them. */
export class ProofQueue {
  readonly #root: Root;
  readonly #folder = new NoteFolder(folderFor("queue"), Entry);
  /** What the disk had no room for. */
  readonly #unsaved = new Map<string, Entry>();

  constructor(root: Root) {
    this.#root = root;
  }

  get isEmpty(): boolean {
    return this.#folder.list().length === 0;
  }

  /** Gives a warning when they could not be saved. They are then sent only if this process still can. */
  async add(proofs: SavedProof[], account: Account | undefined, isAnswered = false): Promise<string | undefined> {
    if (proofs.length === 0) return undefined;
    const [name, repository] = [nameForNow(this.#root), await describeRepository(this.#root)];
    const key = account && digest(account.token);
    const entries = proofs.map((proof) => ({
      rootId: this.#root.id,
      repository,
      key,
      workspace: account?.workspace,
      proof,
      isAnswered,
    }));
    let warning: string | undefined;
    for (const [index, entry] of entries.entries()) {
      const numbered = `${name}-${String(index).padStart(3, "0")}`;
      const saved = await toResult(() => this.#folder.write(numbered, entry));
      if (saved.ok) continue;
      this.#unsaved.set(numbered, entry);
      warning = `The fix could not be saved to be sent later. ${saved.error.message}`;
    }
    return warning;
  }

  /** Sends this checkout's proofs, and those of others that were meant for this key. Throws if the gateway is away. */
  async drain(account: Account, tell: Tell): Promise<void> {
    for (const name of [...this.#folder.list(), ...this.#unsaved.keys()]) {
      const entry = this.#unsaved.get(name) ?? this.#folder.read(name);
      if (!entry || !this.#isFor(account, entry)) continue;
      const lines = await send(account, entry);
      this.#unsaved.delete(name);
      await this.#folder.remove(name);
      if (entry.isAnswered) continue;
      await (entry.rootId === this.#root.id ? tell(lines) : leaveNotice({ id: entry.rootId }, lines));
    }
  }

  /** What was proved while a checkout was private must not go to a team that it has joined since. */
  #isFor({ token, workspace }: Account, entry: Entry): boolean {
    if (entry.key === digest(token)) return true;
    return entry.rootId === this.#root.id && (entry.workspace === undefined || entry.workspace === workspace);
  }
}

/** For the user's next command in that checkout, when nobody is there to be told now. */
export async function leaveNotice(root: Pick<Root, "id">, lines: string[]): Promise<void> {
  if (lines.length > 0) await openNotices().write(nameForNow(root), lines).catch(unlessDefect);
}

export async function takeNotices(root: Root): Promise<string[]> {
  const folder = openNotices();
  const names = folder.list(root.id);
  const lines = names.flatMap((name) => folder.read(name) ?? []);
  await Promise.all(names.map((name) => folder.remove(name)));
  return lines;
}

function openNotices(): NoteFolder<string[]> {
  return new NoteFolder(folderFor("notices"), z.array(z.string()), WEEK_MS);
}

async function send(account: Account, { repository, proof, isAnswered }: Entry): Promise<string[]> {
  try {
    return describeLearned(await new RemoteMemory(account, repository).learn([toSent(proof)]), proof);
  } catch (error) {
    // Sending it again would meet the same refusal, and hold up those behind it.
    const final = ["invalid_argument", "too_large", ...(isAnswered ? ["forbidden"] : [])];
    if (error instanceof Failure && final.includes(error.code)) return [`The gateway refused a fix. ${error.message}`];
    throw error;
  }
}

function describeLearned({ learned, project, fixes }: Learned, { diff, controlled }: SavedProof): string[] {
  if (learned.length === 0) return ["No fix was stored: its error has been forgotten, or the fix retracted."];
  const evidence = controlled ? "The command fails without it." : "No run checked that it is needed.";
  return [
    // Several tests can fail in the same words.
    ...[...new Set(learned)].map((headline) => `Learned the fix, for ${project}, of: ${headline}`),
    `  Stored the change to ${listPatchedFiles(diff).join(", ")}. ${evidence}`,
    ...(fixes?.map((stored) => `  ${describeRetracting(stored)}`) ?? ["  `dejabug memory retract` takes it back."]),
  ];
}
