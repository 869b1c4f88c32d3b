import * as z from "zod";
import type { Account } from "../../client/account.ts";
import { type Learned, RemoteMemory } from "../../client/memory.ts";
import { digest } from "../../core/digest.ts";
import { Failure, ignoreFailure, toResult } from "../../core/failure.ts";
import { listPatchedFiles } from "../../core/fixes/diff.ts";
import { describeRetracting } from "../../core/memory/retracting.ts";
import { Repository } from "../../core/projects/project.ts";
import { Proof } from "../../core/protocol/proof.ts";
import { describeRepository } from "../git/repository.ts";
import type { Root } from "../root.ts";
import { NoteFolder, nameForNow } from "./notes.ts";

/** `failedAt` is absent for a failure that only a scratch copy has shown. */
export const SavedProof = Proof.omit({ failedMsAgo: true }).extend({ failedAt: z.number().optional() });
export type SavedProof = z.infer<typeof SavedProof>;

/** The account that was in use when a command passed. `key` is a digest. */
export const Recipient = z.object({ origin: z.string(), key: z.string(), workspace: z.string().optional() });
export type Recipient = z.infer<typeof Recipient>;

const QueuedProof = z.object({
  rootId: z.string(),
  repository: Repository,
  /** Absent when the checkout had no key yet. */
  recipient: Recipient.optional(),
  proof: SavedProof,
  /** The proof was also in a `debug_verify` answer, so the user has been told already. */
  isAnswered: z.boolean(),
});
type QueuedProof = z.infer<typeof QueuedProof>;

/** Shows lines to the checkout's user. */
export type Tell = (lines: string[]) => unknown;

export function toSent({ failedAt, ...proof }: SavedProof): Proof {
  return { ...proof, failedMsAgo: failedAt === undefined ? undefined : Math.max(Date.now() - failedAt, 0) };
}

export function toRecipient(account: Account | undefined): Recipient | undefined {
  return account && { origin: account.origin, key: digest(account.token), workspace: account.workspace };
}

/** Proofs on their way to the gateway. They stay on disk until it has them, and any later contact sends them. */
export class ProofQueue {
  readonly #root: Root;
  readonly #folder = new NoteFolder("queue", QueuedProof, Number.POSITIVE_INFINITY);
  /** Proofs that could not be written to disk. */
  readonly #unsaved = new Map<string, QueuedProof>();

  constructor(root: Root) {
    this.#root = root;
  }

  get isEmpty(): boolean {
    return this.#folder.list().length === 0;
  }

  /** Returns a warning if the proofs could not be saved. Only this process can then send them. */
  async add(proofs: SavedProof[], recipient: Recipient | undefined, isAnswered = false): Promise<string | undefined> {
    if (proofs.length === 0) return undefined;
    const [name, repository] = [nameForNow(this.#root), await describeRepository(this.#root)];
    const entries = proofs.map((proof) => ({ rootId: this.#root.id, repository, recipient, proof, isAnswered }));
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

  /** Sends the proofs that were meant for this account. Throws if the gateway cannot be reached. */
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

  /**
   * Whether this account may send an entry. A new key may send an old key's proofs only for the same checkout, gateway
   * and workspace. A key from the environment does not name its workspace, so no other key can stand in for it.
   */
  #isFor({ origin, token, workspace }: Account, { rootId, recipient }: QueuedProof): boolean {
    if (recipient?.key === digest(token)) return true;
    if (rootId !== this.#root.id) return false;
    return !recipient || (recipient.origin === origin && workspace !== undefined && recipient.workspace === workspace);
  }
}

/** Saves lines for the user's next command in that checkout, when nobody is there to read them now. */
export async function leaveNotice(root: Pick<Root, "id">, lines: string[]): Promise<void> {
  if (lines.length > 0) await openNotices().write(nameForNow(root), lines).catch(ignoreFailure);
}

export async function takeNotices(root: Root): Promise<string[]> {
  const folder = openNotices();
  const names = folder.list(root.id);
  const lines = names.flatMap((name) => folder.read(name) ?? []);
  await Promise.all(names.map((name) => folder.remove(name)));
  return lines;
}

function openNotices(): NoteFolder<string[]> {
  return new NoteFolder("notices", z.array(z.string()));
}

async function send(account: Account, { repository, proof, isAnswered }: QueuedProof): Promise<string[]> {
  try {
    return describeLearned(await new RemoteMemory(account, repository).learn([toSent(proof)]), proof);
  } catch (error) {
    // These are dropped. Sending one again would meet the same refusal, and block the proofs behind it.
    const final = ["invalid_argument", "too_large", ...(isAnswered ? ["forbidden"] : [])];
    if (error instanceof Failure && final.includes(error.code)) return [`The gateway refused a fix. ${error.message}`];
    throw error;
  }
}

export function describeLearned({ project, fixes }: Learned, { diff, controlled }: SavedProof): string[] {
  const flake = controlled ? "" : " Or it is a known flake, which can pass by chance.";
  if (fixes.length === 0) return [`No fix was stored: its error has been forgotten, or the fix retracted.${flake}`];
  const evidence = controlled ? "The command fails without it." : "No run checked that it is needed.";
  // Several tests can fail in the same words.
  const headlines = [...new Set(fixes.map(({ headline }) => headline))];
  return [
    ...headlines.map((headline) => `Learned the fix, for ${project}, of: ${headline}`),
    `  Stored the change to ${listPatchedFiles(diff).join(", ")}. ${evidence}`,
    `  ${describeRetracting(...fixes)}`,
  ];
}
