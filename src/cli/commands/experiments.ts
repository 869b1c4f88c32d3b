import { setPriority } from "node:os";
import { loadAccount } from "../../client/account.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { Grants } from "../../relay/grants/grants.ts";
import { BackgroundProver } from "../../relay/proof/background.ts";
import { openRoot } from "../../relay/root.ts";

const LOWER_PRIORITY = 10;

/** Runs the experiments that `dejabug run` and the hook have left, under the grants of `dejabug allow`. */
export async function runExperiments(folder: string): Promise<void> {
  try {
    setPriority(LOWER_PRIORITY);
  } catch {
    // It is lower already.
  }
  const root = await openRoot(folder);
  const background = new BackgroundProver(root, await Grants.from(root, {}), console.error);
  background.account = await loadAccount([root.path, root.repository]).catch(ignoreFailure);
  await background.catchUp();
}
