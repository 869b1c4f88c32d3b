import { realpath } from "node:fs/promises";
import { quote } from "../../core/debug/quote.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure, unlessDefect } from "../../core/failure.ts";
import { treeState } from "../../relay/files/tree-state.ts";
import { findFixOf } from "../../relay/proof/find-fix.ts";
import { settle } from "../../relay/proof/settle.ts";
import { type Snapshot, takeSnapshot, writtenSince } from "../../relay/proof/snapshot.ts";
import { Watch, type Watched } from "../../relay/proof/watch.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { describeMemory } from "../memory-prose.ts";
import type { Reach } from "./reach.ts";

/** What one run of a command means for its project's memory. Each method gives the lines to show. */
export class Remembering {
  readonly #root: Root;
  readonly #reach: Reach;
  readonly #watch: Watch;
  readonly #learns: boolean;
  readonly #watched: Watched;
  /** The tree that the command is about to run on, taken only when a pass would prove something. */
  readonly #tree: Snapshot | undefined;

  static async before(argv: [string, ...string[]], learns: boolean, reach: Reach): Promise<Remembering> {
    const root = await openRoot(undefined);
    const watch = new Watch(root, { argv, cwd: await realpath("."), env: {} });
    const watched = learns ? await watch.read() : { failures: [] };
    const tree = watched.failures.length > 0 ? await takeSnapshot(root) : undefined;
    return new Remembering(root, reach, watch, learns, watched, tree);
  }

  private constructor(
    root: Root,
    reach: Reach,
    watch: Watch,
    learns: boolean,
    watched: Watched,
    tree: Snapshot | undefined,
  ) {
    this.#root = root;
    this.#reach = reach;
    this.#watch = watch;
    this.#learns = learns;
    this.#watched = watched;
    this.#tree = tree;
  }

  async failed(output: string, startedAt: number): Promise<string[]> {
    const { redacted: text } = recognise(output);
    if (text.trim() === "") return [];
    const noted = this.#learns && this.#watch.noteFailure(output, startedAt).catch(unlessDefect);
    const tree = treeState(this.#root).catch(unlessDefect);
    const lines = this.#reach.with(this.#root, async (memory) => {
      const known = await memory.lookUp(text);
      const found = await findFixOf(this.#root, known);
      const witness = { checkout: this.#root.id, tree: await tree };
      const command = quote(this.#watch.command, 500);
      const sighted = await memory.sight({ text, command, witness, found }).catch(unlessReadOnly);
      return describeMemory({
        ...known,
        state: known.fix && sighted ? sighted.state : known.state,
        fix: known.fix && { ...known.fix, ...found?.presence },
      });
    });
    // The note is what a later pass is judged by, so it is finished even when the gateway is away.
    await Promise.allSettled([noted, lines]);
    return lines;
  }

  async passed(output: string, startedAt: number): Promise<string[]> {
    const { failures, proved } = this.#watched;
    if (!this.#tree) return proved && !proved.isDelivered ? this.#deliver(proved) : [];
    const { errors } = recognise(output);
    if (errors[0].type && errors.some(({ signature }) => signature === failures[0]?.signatures[0])) {
      return ["It exits with 0, but still prints the error, so no fix was learned."];
    }

    const outputs = writtenSince(await takeSnapshot(this.#root), startedAt);
    const pass = { root: this.#root, command: this.#watch.command, tree: this.#tree, outputs, isClaimed: false };
    const { ruling, proved: proof } = await settle(this.#watch, failures, pass);
    if (proof.proofs.length > 0) return this.#deliver(proof);
    return [`It passes now, and no fix was learned. ${ruling?.unlearned ?? ruling?.reason}`];
  }

  async #deliver(proved: NonNullable<Watched["proved"]>): Promise<string[]> {
    if (proved.proofs.length === 0) return [];
    const { learned, project } = await this.#reach.with(this.#root, (memory) => memory.learn(proved.proofs));
    await this.#watch.write({ failures: [], proved: { ...proved, isDelivered: true } });
    return learned.map((headline) => `Learned the fix, for ${project}, of: ${headline}`);
  }
}

/** A key that may only read still gets its answer. */
function unlessReadOnly(error: unknown): undefined {
  if (error instanceof Failure && error.code === "forbidden") return undefined;
  throw error;
}
