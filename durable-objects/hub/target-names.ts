import * as z from "zod";
import { Failure } from "../../src/core/failure.ts";
import { parseFolderId } from "../../src/core/protocol/messages.ts";

const KEY = "debug_targets";
const KEPT = 32;

const NamedTarget = z.object({
  name: z.string(),
  /** The id of the relay that holds it. */
  checkoutId: z.string(),
  project: z.string(),
  /** The bridge through which it was started. */
  bridge: z.string().optional(),
});
export type NamedTarget = z.infer<typeof NamedTarget>;
const Stored = z.array(NamedTarget).default([]);

export interface WhichTarget {
  name: string | undefined;
  folderId: string | undefined;
  bridge: string | undefined;
}

/** Which checkout each debugger target was started in, so that later calls need not name a project. */
export class TargetNames {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  note(target: NamedTarget): void {
    this.#kv.put(KEY, [target, ...this.#without(target)].slice(0, KEPT));
  }

  forget(target: NamedTarget): void {
    this.#kv.put(KEY, this.#without(target));
  }

  forgetIn(folderIds: string[]): void {
    const kept = this.#all().filter(({ checkoutId }) => !folderIds.includes(parseFolderId(checkoutId)));
    this.#kv.put(KEY, kept);
  }

  /** The one started last, of those that fit. The bridge must match, so that no agent steps another agent's program. */
  find({ name, folderId, bridge }: WhichTarget): NamedTarget {
    const found = this.#all().find(
      (target) =>
        target.bridge === bridge &&
        (name ?? target.name) === target.name &&
        (folderId === undefined || folderId === parseFolderId(target.checkoutId)),
    );
    if (found) return found;
    const problem = name ? `is called ${name}` : "has been started";
    throw new Failure("not_found", `No target ${problem}. Call reset with a target.`);
  }

  #without(target: NamedTarget): NamedTarget[] {
    return this.#all().filter(({ name, checkoutId }) => name !== target.name || checkoutId !== target.checkoutId);
  }

  #all(): NamedTarget[] {
    return Stored.parse(this.#kv.get(KEY));
  }
}
