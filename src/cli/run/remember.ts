import type { LookedUp } from "../../client/memory.ts";
import { quote } from "../../core/debug/quote.ts";
import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import { Failure, unlessDefect } from "../../core/failure.ts";
import { findError, keyOf } from "../../core/memory/error-key.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { statusOf, treeState } from "../../relay/files/tree-state.ts";
import { findFixesOf } from "../../relay/proof/find-fix.ts";
import { settle } from "../../relay/proof/settle.ts";
import { type Snapshot, takeSnapshot, writtenSince } from "../../relay/proof/snapshot.ts";
import { errorsOf, Watch, type Watched } from "../../relay/proof/watch.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import type { Ask } from "./reach.ts";

/** A command's notes, and its tree when a pass would prove something. */
export interface Standing extends Watched {
  tree: Snapshot | undefined;
}

/** What one run of a command means for its project's memory, under `dejabug run` and under the hook. */
export class Remembering {
  readonly #root: Root;
  readonly #watch: Watch;
  readonly #ask: Ask;

  constructor(root: Root, command: Command, ask: Ask) {
    this.#root = root;
    this.#watch = new Watch(root, command);
    this.#ask = ask;
  }

  async standing(): Promise<Standing> {
    const watched = await this.#watch.read();
    return { ...watched, tree: watched.failures.length > 0 ? await takeSnapshot(this.#root) : undefined };
  }

  /** What memory knew of the failure. `isSighting` says whether it is worth a record there. */
  async failed(
    output: string,
    startedAt: number,
    { learns, isSighting }: { learns: boolean; isSighting: (recognition: Recognition) => boolean },
  ): Promise<LookedUp | undefined> {
    const recognition = recognise(output);
    const { redacted: text } = recognition;
    if (text.trim() === "") return undefined;
    const status = statusOf(this.#root);
    const files = this.#watch.findFiles(recognition);
    const noted =
      learns &&
      this.#watch.noteFailure(recognition, startedAt, takeSnapshot(this.#root, status), files).catch(unlessDefect);
    const tree = status.then((known) => treeState(this.#root, known)).catch(unlessDefect);
    const answer = this.#ask(async (memory) => {
      const known = await memory.lookUp(text);
      const found = await findFixesOf(this.#root, known);
      const fitted = fitToCheckout(known, found);
      if (!isSighting(recognition)) return fitted;
      const witness = { checkout: this.#root.id, tree: await tree };
      const command = quote(this.#watch.command, 500);
      const sighted = await memory
        .sight({ text, command, witness, files: await files, foundFixes: found })
        .catch(unlessReadOnly);
      return known.fix && sighted ? { ...fitted, state: sighted.state } : fitted;
    });
    // The note is what a later pass is judged by, so it is finished even when the gateway is away.
    await Promise.allSettled([files, noted, answer]);
    return answer;
  }

  /** Lines that say what was learned. `after` is the tree as the command left it, if that has been taken. */
  async passed(
    output: string,
    startedAt: number,
    { failures, proved, tree }: Standing,
    after?: Snapshot,
  ): Promise<string[]> {
    if (!tree) return proved && !proved.isDelivered ? this.#deliver(proved) : [];
    const { errors } = recognise(output);
    if (errors[0].type && failures[0] && findError(errors, keyOf(errorsOf(failures[0])[0]))) {
      return ["It exits with 0, but still prints the error, so no fix was learned."];
    }

    const outputs = writtenSince(after ?? (await takeSnapshot(this.#root)), startedAt);
    const pass = { root: this.#root, command: this.#watch.command, tree, outputs, isClaimed: false };
    const { ruling, proved: proof } = await settle(this.#watch, failures, pass);
    if (proof.proofs.length > 0) return this.#deliver(proof);
    return [`It passes now, and no fix was learned. ${ruling?.unlearned ?? ruling?.reason}`];
  }

  async #deliver(proved: NonNullable<Watched["proved"]>): Promise<string[]> {
    if (proved.proofs.length === 0) return [];
    const { learned, project } = await this.#ask((memory) => memory.learn(proved.proofs));
    await this.#watch.write({ failures: [], proved: { ...proved, isDelivered: true } });
    // Several tests can fail in the same words.
    return [...new Set(learned)].map((headline) => `Learned the fix, for ${project}, of: ${headline}`);
  }
}

/** A key that may only read still gets its answer. */
function unlessReadOnly(error: unknown): undefined {
  if (error instanceof Failure && error.code === "forbidden") return undefined;
  throw error;
}
