import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { chosenOrigin } from "../../client/gateway.ts";
import { send } from "../../client/http.ts";
import { RemoteMemory } from "../../client/memory.ts";
import { withDeadline, withinDeadline } from "../../core/deadline.ts";
import { Failure, type Result, toResult, unwrap } from "../../core/failure.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { Root } from "../../relay/root.ts";

/** An answer that takes longer than this makes us ask whether the gateway is there at all. */
const SLOW_MS = 300;
const ALIVE_MS = 400;
const GRACE_MS = 50;
const ANSWER_MS = 5_000;

/** Does some work with a project's memory, within a deadline. */
export type AskMemory = <T>(work: (memory: RemoteMemory) => Promise<T>) => Promise<T>;

export function createAsk(memory: () => Promise<RemoteMemory>): AskMemory {
  return (work) => withDeadline(memory().then(work), ANSWER_MS, "The gateway is slow to answer.");
}

export async function openRemoteMemory(root: Root, describe = describeRepository): Promise<RemoteMemory> {
  const [account, repository] = await Promise.all([loadAccount([root.path, root.repository]), describe(root)]);
  return new RemoteMemory(account, repository);
}

/**
 * For work that the user's command is waiting behind. A gateway that is slow gets the whole deadline, and one that is
 * not there is given up on in under a second.
 */
export function createImpatientAsk(root: Root): AskMemory {
  let health: Promise<Result<void>> | undefined;
  return async (work) => {
    const repository = await describeRepository(root);
    const done = createAsk(() => openRemoteMemory(root, async () => repository))(work);
    if (!health) {
      const boxed = done.then((value) => ({ value }));
      const early = await withinDeadline(boxed, SLOW_MS);
      if (early) return early.value;
      health = toResult(checkHealth);
    }
    return Promise.race([done, health.then(unwrap).then(() => done)]);
  };
}

/** A live gateway answers `/health` at once, even while it is slow to wake its database. */
async function checkHealth(): Promise<void> {
  const origin = chosenOrigin(await readConfig());
  const answer = send({ origin }, "/health", {}, undefined);
  // Awaited twice, since the first wait may have gone on our own work and left an answer unread.
  const answered = (await withinDeadline(answer, ALIVE_MS)) ?? (await withinDeadline(answer, GRACE_MS));
  if (!answered) throw new Failure("timeout", `${origin} did not answer.`);
}
