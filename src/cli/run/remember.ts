import type { LookedUp } from "../../client/memory.ts";
import { quote } from "../../core/debug/quote.ts";
import type { Recognition } from "../../core/errors/recognise.ts";
import { ignoreFailure, toResult } from "../../core/failure.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { hashTreeState, readStatus } from "../../relay/files/tree-state.ts";
import { forgetPass } from "../../relay/proof/cases.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { takeSnapshot } from "../../relay/proof/snapshot.ts";
import { Watch } from "../../relay/proof/watch.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import type { AskMemory } from "./ask-memory.ts";

/** One run of a command, under `dejabug run` or the hook. */
export interface WatchedRun {
  root: Root;
  command: Command;
  startedAt: number;
  ask: AskMemory;
  /** Takes what the user must be told. */
  tell(lines: string[]): void;
}

/** What memory knew of a failure. `learns` notes it for a later pass, and `isSighting` records it in memory. */
export async function rememberFailure(
  { root, command, startedAt, ask, tell }: WatchedRun,
  recognition: Recognition,
  { learns, isSighting }: { learns: boolean; isSighting: boolean },
): Promise<LookedUp | undefined> {
  const { redacted: text } = recognition;
  if (text.trim() === "") return undefined;
  const watch = new Watch(root, command);
  const status = readStatus(root);
  const files = watch.findFiles(recognition);
  const note = async (): Promise<void> => {
    await forgetPass(root, watch.typed);
    const tree = takeSnapshot(root, status);
    const noted = await toResult(() => watch.noteFailure(recognition, startedAt, { tree, files }));
    if (!noted.ok) tell([`This failure could not be noted, so its fix will not be learned. ${noted.error.message}`]);
  };
  const noted = learns && note();
  const tree = status.then((known) => hashTreeState(root, known)).catch(ignoreFailure);
  const lookUp = async (): Promise<LookedUp> => {
    if (!isSighting) {
      const known = await ask((memory) => memory.lookUp(text));
      return fitToCheckout(known, await findFixes(root, known));
    }
    const witness = { checkout: root.id, tree: await tree };
    const sighting = { text, command: quote(watch.typed, 500), witness, files: await files };
    const first = await ask((memory) => memory.sight(sighting));
    const foundFixes = await findFixes(root, first.lookup);
    // A second request only when memory has a diff: whether the failure counts against it depends on this checkout.
    const { stateNow } = first.needsFoundFixes
      ? await ask((memory) => memory.sight({ ...sighting, foundFixes }))
      : first;
    const fitted = fitToCheckout(first.lookup, foundFixes);
    return fitted.fix && stateNow ? { ...fitted, state: stateNow } : fitted;
  };
  const answer = lookUp();
  // The note is what a later pass is judged by, so it is finished even when the gateway is away.
  await Promise.allSettled([files, noted, answer]);
  return answer;
}
