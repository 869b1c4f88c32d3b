import * as z from "zod";

const KEY = "debug_targets";
const KEPT = 32;

const NamedTarget = z.object({ name: z.string(), checkoutId: z.string(), project: z.string() });
export type NamedTarget = z.infer<typeof NamedTarget>;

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
  find(name: string | undefined, checkoutId: string | undefined): NamedTarget | undefined {
    return this.#all().find(
      (target) => (name ?? target.name) === target.name && (checkoutId ?? target.checkoutId) === target.checkoutId,
    );
  }

  #all(): NamedTarget[] {
    return z.array(NamedTarget).default([]).parse(this.#kv.get(KEY));
  }
}
