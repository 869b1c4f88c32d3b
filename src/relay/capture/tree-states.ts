import { setTimeout as sleep } from "node:timers/promises";
import { treeState } from "../files/tree-state.ts";
import type { Root } from "../root.ts";

const SPACING_MS = 250;

export type TreeState = Promise<string | undefined>;

/** The state of the files, for a caller that may ask a thousand times a second. No answer is older than its question. */
export class TreeStates {
  readonly #root: Root;
  #rested: Promise<unknown> = Promise.resolve();
  #next: TreeState | undefined;

  constructor(root: Root) {
    this.#root = root;
  }

  now(): TreeState {
    if (this.#next) return this.#next;
    const next = this.#rested.then(() => {
      this.#next = undefined;
      return treeState(this.#root).catch(() => undefined);
    });
    this.#next = next;
    this.#rested = next.then(() => sleep(SPACING_MS));
    return next;
  }
}
