import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Account } from "../../client/account.ts";
import { withinDeadline } from "../../core/deadline.ts";
import { getErrorMessage } from "../../core/failure.ts";
import type { Through } from "../../core/protocol/messages.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import type { Grants } from "../../relay/grants/grants.ts";
import { Dismissed, runRelay } from "../../relay/relay.ts";
import type { Root } from "../../relay/root.ts";

/** How long a call waits for its relay. Memory works without one, so a proxy that bars WebSockets costs only this. */
const CONNECT_MS = 3_000;
/** A refused relay is tried again after this, since the user's role may have changed. */
const REFUSED_MS = 60_000;

interface Running {
  root: Root;
  account: Account;
  through: Through;
  /** Settles when the relay has connected, has ended, or has used up CONNECT_MS. */
  settled: Promise<unknown>;
  isCurrent(): boolean;
  isDismissed(): boolean;
  stop(): Promise<void>;
}

interface RelayHost {
  grantsFor(root: Root): Promise<Grants>;
  report(line: string): void;
  onOutdated(notice: string): void;
  onDismissed(notice: string): void;
}

/** One bridge's relays: one for each folder that its calls have used. */
export class Relays {
  readonly bridge: string = randomUUID();
  readonly #host: RelayHost;
  readonly #running = new Map<string, Promise<Running>>();

  constructor(host: RelayHost) {
    this.#host = host;
  }

  /** Starts a relay for `root` if none runs, and returns the header value that routes a call to it. */
  async serve(root: Root, account: Account): Promise<Through> {
    const before = this.#running.get(root.path)?.catch(() => undefined);
    const current = Promise.resolve(before).then(async (running) => {
      if (running?.isCurrent() && isDeepStrictEqual(running.account, account)) return running;
      await running?.stop();
      return this.#start(root, account);
    });
    this.#running.set(root.path, current);
    const { settled, through } = await current;
    await settled;
    return through;
  }

  async stop(folders: string[]): Promise<void> {
    const dropped = [...this.#running].filter(([folder]) => folders.includes(folder));
    for (const [folder] of dropped) this.#running.delete(folder);
    await Promise.allSettled(dropped.map(async ([, running]) => (await running).stop()));
  }

  /** Returns the roots that were served, less those that their owner disconnected. */
  async close(): Promise<Root[]> {
    const started = Promise.allSettled(this.#running.values());
    await this.stop([...this.#running.keys()]);
    return (await started).flatMap((each) =>
      each.status === "fulfilled" && !each.value.isDismissed() ? each.value.root : [],
    );
  }

  async #start(root: Root, account: Account): Promise<Running> {
    const { bridge } = this;
    const { report, onOutdated, onDismissed, grantsFor } = this.#host;
    const [grants, repository] = await Promise.all([grantsFor(root), describeRepository(root)]);
    const stopping = new AbortController();
    let endedAt = Number.POSITIVE_INFINITY;
    let isDismissed = false;
    let ended = Promise.resolve();
    const ready = new Promise<void>((onReady) => {
      ended = runRelay({ root, grants, account, bridge, signal: stopping.signal, report, onReady, onOutdated })
        .catch((error: unknown) => {
          const why = `${root.path} is not served. ${getErrorMessage(error)}`;
          report(why);
          isDismissed = error instanceof Dismissed;
          if (isDismissed) onDismissed(`${why} Memory still works. The user can restart this MCP server.`);
        })
        .finally(() => {
          endedAt = Date.now();
          onReady();
        });
    });
    return {
      root,
      account,
      through: { bridge, repository, workspace: account.workspace },
      settled: withinDeadline(ready, CONNECT_MS),
      isCurrent: () => isDismissed || Date.now() - endedAt < REFUSED_MS,
      isDismissed: () => isDismissed,
      stop: () => {
        stopping.abort();
        return ended;
      },
    };
  }
}
