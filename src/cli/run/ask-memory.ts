import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { chosenOrigin } from "../../client/gateway.ts";
import { send } from "../../client/http.ts";
import { RemoteMemory } from "../../client/memory.ts";
import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import { Failure, type Result, toResult, unwrap } from "../../core/failure.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { Root } from "../../relay/root.ts";

export interface Patience {
  /** An answer that takes longer than this makes us ask whether the gateway is there at all. */
  slowMs: number;
  aliveMs: number;
  answerMs: number;
}

const ON_A_LAPTOP: Patience = { slowMs: 300, aliveMs: 400, answerMs: 5_000 };
const GRACE_MS = 50;

/** Does some work with a project's memory, within a deadline. */
export type AskMemory = <T>(work: (memory: RemoteMemory) => Promise<T>) => Promise<T>;

export function createAsk(memory: () => Promise<RemoteMemory>, answerMs = ON_A_LAPTOP.answerMs): AskMemory {
  return (work) => withDeadline(memory().then(work), answerMs, "The gateway is slow to answer.");
}

export async function openRemoteMemory(root: Root, describe = describeRepository): Promise<RemoteMemory> {
  const [account, repository] = await Promise.all([loadAccount([root.path, root.repository]), describe(root)]);
  return new RemoteMemory(account, repository);
}

/**
 * For work that the user's command is waiting behind. A gateway that is slow gets the whole deadline, and one that is
 * not there is given up on soon: by default in under a second.
 */
export function createImpatientAsk(root: Root, patience = ON_A_LAPTOP, describe = describeRepository): AskMemory {
  let health: Promise<Result<void>> | undefined;
  return async (work) => {
    const repository = await describe(root);
    const done = createAsk(() => openRemoteMemory(root, async () => repository), patience.answerMs)(work);
    if (!health) {
      const boxed = done.then((value) => ({ value }));
      const early = await withinDeadline(boxed, patience.slowMs);
      if (early) return early.value;
      health = toResult(() => checkHealth(patience.aliveMs));
    }
    return Promise.race([done, health.then(unwrap).then(() => done)]);
  };
}

/** A live gateway answers `/health` at once, even while it is slow to wake its database. */
async function checkHealth(aliveMs: number): Promise<void> {
  const origin = chosenOrigin(await readConfig());
  const answer = send({ origin }, "/health", {}, undefined);
  // Awaited twice, since the first wait may have gone on our own work and left an answer unread.
  const answered = (await withinDeadline(answer, aliveMs)) ?? (await withinDeadline(answer, GRACE_MS));
  if (!answered) throw new Failure("timeout", `${origin} did not answer.`);
}
