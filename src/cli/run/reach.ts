import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { chosenOrigin } from "../../client/gateway.ts";
import { send } from "../../client/http.ts";
import { RemoteMemory } from "../../client/memory.ts";
import { withDeadline } from "../../core/deadline.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { Root } from "../../relay/root.ts";

/** A live gateway answers `/health` at once, even while it is slow to wake its database. */
const ALIVE_MS = 600;
const ANSWER_MS = 5_000;

export async function memoryOf(root: Root): Promise<RemoteMemory> {
  const [account, repository] = await Promise.all([
    loadAccount([root.path, root.repository]),
    describeRepository(root),
  ]);
  return new RemoteMemory(account, repository);
}

/** For work that a command is waiting behind: a gateway that is not there is given up on quickly. */
export async function withMemory<T>(root: Root, work: (memory: RemoteMemory) => Promise<T>): Promise<T> {
  const origin = chosenOrigin(await readConfig());
  const silent = `${origin} did not answer.`;
  const done = withDeadline(memoryOf(root).then(work), ANSWER_MS, silent);
  const alive = withDeadline(send({ origin }, "/health", {}, undefined), ALIVE_MS, silent);
  return Promise.race([done, alive.then(() => done)]);
}
