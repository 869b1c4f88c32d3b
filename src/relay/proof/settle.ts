import { unlessDefect } from "../../core/failure.ts";
import { judge, type Pass, type Ruling } from "./judge.ts";
import { idOf } from "./snapshot.ts";
import type { Watch, Watched, WatchedFailure } from "./watch.ts";

/** Of the failures' output together, so that the proofs fit one message. */
const TEXT_CHARS = 300_000;

/** Judges each failure since the command last passed, the first being the one in question, and closes them. */
export async function settle(
  watch: Watch,
  failures: WatchedFailure[],
  pass: Pass,
  signature?: string,
): Promise<{ ruling: Ruling | undefined; proved: NonNullable<Watched["proved"]> }> {
  const rulings: Ruling[] = [];
  // Nobody has claimed anything about the others.
  for (const [index, failure] of failures.entries())
    rulings.push(await judge(failure, { ...pass, isClaimed: pass.isClaimed && index === 0 }));

  let room = TEXT_CHARS;
  const proofs = (rulings[0]?.proof ? rulings : []).flatMap(({ proof }, index) => {
    room -= proof?.text.length ?? 0;
    return proof && room >= 0 ? { ...proof, signature: index === 0 ? signature : undefined } : [];
  });
  // A test that was silenced may yet be restored and really fixed.
  const open = rulings[0]?.isSilenced ? failures : [];
  const proved = { tree: idOf(pass.tree, pass.outputs), proofs, isDelivered: pass.isClaimed };
  // The verdict stands even where notes cannot be kept.
  await watch.write({ failures: open, proved }).catch(unlessDefect);
  return { ruling: rulings[0], proved };
}
