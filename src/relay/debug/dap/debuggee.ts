import { messageOf } from "../../../core/failure.ts";
import type { Command } from "../../run/command.ts";
import type { Output } from "../../run/output.ts";
import type { Ending } from "../../run/process-tree.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Debuggee, ExceptionMode, Setup } from "../debuggee.ts";
import type { Adapter, Dialect } from "./adapter.ts";
import { Launch } from "./launch.ts";
import { Session, type Watch } from "./session/session.ts";

/** A program under a debug adapter, with a session for each of its processes. */
export class DapDebuggee implements Debuggee {
  readonly output: Output;
  readonly ended: Promise<Ending>;
  readonly #launch: Launch;
  readonly #watch: Watch;
  readonly #sessions: Set<Session>;

  static async start(adapter: Adapter, command: Command, setup: Setup): Promise<DapDebuggee> {
    const launch = await Launch.open(setup);
    const sessions = new Set<Session>();
    const watch: Watch = {
      ...setup,
      onHalt: (halt) => setup.onHalt(halt),
      onGone: (thread) => setup.onGone(thread),
      onBroken(error) {
        if (launch.isClosed) return;
        launch.caveats.add(`The program was ended, because its debugger failed: ${messageOf(error)}`);
        launch.close().catch(() => {});
      },
    };
    const debug = (dialect: Dialect): Promise<void> => {
      const session = new Session(dialect, watch);
      sessions.add(session);
      void dialect.connection.closed.then(() => sessions.delete(session));
      return session.begin();
    };
    try {
      const { ended } = await adapter.start(command, launch, debug);
      return new DapDebuggee(launch, watch, sessions, ended);
    } catch (error) {
      await launch.close();
      throw error;
    }
  }

  private constructor(launch: Launch, watch: Watch, sessions: Set<Session>, ended: Promise<Ending>) {
    this.#launch = launch;
    this.#watch = watch;
    this.#sessions = sessions;
    this.output = launch.output;
    this.ended = ended.catch((error: unknown) => {
      watch.onBroken(error);
      return { signal: "SIGKILL" };
    });
  }

  setBreakpoints(breakpoints: Breakpoint[]): Promise<void> {
    this.#watch.breakpoints = breakpoints;
    return this.#inEach((session) => session.applyBreakpoints());
  }

  setExceptions(mode: ExceptionMode): Promise<void> {
    this.#watch.exceptions = mode;
    return this.#inEach((session) => session.applyExceptions());
  }

  pause(): Promise<void> {
    return this.#inEach((session) => session.pause());
  }

  pids(): Promise<number[]> {
    return this.#launch.pids();
  }

  caveats(): string[] {
    return [...this.#launch.caveats];
  }

  close(): Promise<void> {
    return this.#launch.close();
  }

  /** A process that ends meanwhile has no more need of it. */
  async #inEach(act: (session: Session) => Promise<void>): Promise<void> {
    const acts = [...this.#sessions].map((session) =>
      act(session).catch((error: unknown) => {
        if (session.isLive) throw error;
      }),
    );
    await Promise.all(acts);
  }
}
