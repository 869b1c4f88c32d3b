import * as z from "zod";
import { Failure } from "../../src/core/failure.ts";

const KEY = "debug_targets";
const KEPT = 32;

const NamedTarget = z.object({ name: z.string(), checkoutId: z.string(), project: z.string() });
export type NamedTarget = z.infer<typeof NamedTarget>;
const Stored = z.array(NamedTarget).default([]);

export interface WhichTarget {
  name: string | undefined;
  checkoutId: string | undefined;
}

/** Which checkout each debugger target was started in, so that later calls need not name a project. */
export class TargetNames {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  note(target: NamedTarget): void {
    const others = this.#all().filter(
      ({ name, checkoutId }) => name !== target.name || checkoutId !== target.checkoutId,
    );
    this.#kv.put(KEY, [target, ...others].slice(0, KEPT));
  }

  forget(name: string, project: string): void {
    this.#kv.put(
      KEY,
      this.#all().filter((target) => target.name !== name || target.project !== project),
    );
  }

  /** The one started last, of those that fit. */
  find({ name, checkoutId }: WhichTarget): NamedTarget {
    const found = this.#all().find(
      (target) => (name ?? target.name) === target.name && (checkoutId ?? target.checkoutId) === target.checkoutId,
    );
    if (found) return found;
    throw new Failure(
      "not_found",
      `No target ${name ? `is called ${name}` : "has been started"}. Call reset with a target.`,
    );
  }

  #all(): NamedTarget[] {
    return Stored.parse(this.#kv.get(KEY));
  }
}
