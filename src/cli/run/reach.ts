import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { chosenOrigin } from "../../client/gateway.ts";
import { send } from "../../client/http.ts";
import { RemoteMemory } from "../../client/memory.ts";
import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import { Failure, type Result, toResult, unwrap } from "../../core/failure.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { Root } from "../../relay/root.ts";

const ALIVE_MS = 550;
const GRACE_MS = 50;
const FRESH_MS = 2_000;
const ANSWER_MS = 5_000;

/** Does some work with a project's memory, within a deadline. */
export type Ask = <T>(work: (memory: RemoteMemory) => Promise<T>) => Promise<T>;

export function asking(memory: () => Promise<RemoteMemory>): Ask {
  return (work) => withDeadline(memory().then(work), ANSWER_MS, "The gateway is slow to answer.");
}

export async function memoryOf(root: Root, describe = describeRepository): Promise<RemoteMemory> {
  const [account, repository] = await Promise.all([loadAccount([root.path, root.repository]), describe(root)]);
  return new RemoteMemory(account, repository);
}

/** The gateway, for work that a command's caller is waiting behind. One that is not there is given up on quickly. */
export class Reach {
  #alive = probe();
  #probedAt = Date.now();

  /** A short command has run while the first probe was out, and after a long one its answer is stale. */
  refresh(): void {
    if (Date.now() - this.#probedAt < FRESH_MS) return;
    [this.#alive, this.#probedAt] = [probe(), Date.now()];
  }

  async with<T>(root: Root, work: (memory: RemoteMemory) => Promise<T>): Promise<T> {
    const done = asking(() => memoryOf(root))(work);
    return Promise.race([done, this.#alive.then(unwrap).then(() => done)]);
  }
}

/** A live gateway answers `/health` at once, even while it is slow to wake its database. */
function probe(): Promise<Result<void>> {
  return toResult(async () => {
    const origin = chosenOrigin(await readConfig());
    const answer = send({ origin }, "/health", {}, undefined);
    // Asked twice, since the first wait may have gone on our own work and left an answer unread.
    const answered = (await withinDeadline(answer, ALIVE_MS)) ?? (await withinDeadline(answer, GRACE_MS));
    if (!answered) throw new Failure("timeout", `${origin} did not answer.`);
  });
}
