import { Failure } from "../../../core/failure.ts";
import type { Root } from "../../root.ts";
import { Target, type TargetSpec } from "./target.ts";

const MAX_RUNNING = 4;
/** Those that have exited are kept too, to be read and started again. */
const MAX_KEPT = 16;
const IDLE_MS = 10 * 60_000;

/** A relay's named targets. They belong to it and not to its connection, so they outlast a gateway's restart. */
export class Targets {
  readonly #root: Root;
  readonly #report: (line: string) => void;
  readonly #idleMs = Number(process.env.DEJABUG_IDLE_MS) || IDLE_MS;
  readonly #entries = new Map<string, { target: Target; idle: NodeJS.Timeout }>();
  #isClosed = false;

  constructor(root: Root, report: (line: string) => void) {
    this.#root = root;
    this.#report = report;
  }

  get running(): string[] {
    return [...this.#entries.values()].filter(({ target }) => !target.ending).map(({ target }) => target.name);
  }

  /** Using a target keeps it alive. */
  get(name: string): Target {
    const entry = this.#entries.get(name);
    entry?.idle.refresh();
    if (entry) return entry.target;
    const others = [...this.#entries.keys()];
    const hint = others.length > 0 ? `There are: ${others.join(", ")}.` : "Call reset with a target to start one.";
    throw new Failure("not_found", `No target is called ${name}. One is stopped after 10 idle minutes. ${hint}`);
  }

  /** Replaces any target of that name. */
  async start(name: string, opening: TargetSpec): Promise<Target> {
    if (this.#isClosed) throw new Failure("unavailable", "The relay is stopping.");
    const others = this.running.filter((other) => other !== name);
    if (others.length >= MAX_RUNNING) {
      throw new Failure(
        "too_large",
        `${MAX_RUNNING} targets can run at once. Stop one of these first: ${others.join(", ")}.`,
      );
    }
    const [oldest] = [...this.#entries].find(([, { target }]) => target.ending) ?? [];
    if (oldest && this.#entries.size >= MAX_KEPT) void this.stop(oldest);

    // The old one may hold the port that the new one needs. The name is taken at once, so two resets leave one program.
    const stopped = this.stop(name);
    const target = new Target(name, this.#root, {
      ...opening,
      open: (setup) => stopped.then(() => opening.open(setup)),
    });
    const idle = setTimeout(() => {
      if (!target.ending) this.#report(`stopped ${name}, which was idle`);
      void this.stop(name);
    }, this.#idleMs).unref();
    this.#entries.set(name, { target, idle });
    return target;
  }

  async stop(name: string): Promise<void> {
    const entry = this.#entries.get(name);
    this.#entries.delete(name);
    clearTimeout(entry?.idle);
    await entry?.target.close();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#entries.keys()].map((name) => this.stop(name)));
  }
}
