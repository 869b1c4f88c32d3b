import { setTimeout as sleep } from "node:timers/promises";
import type { Account } from "../client/account.ts";
import type { Hello } from "../core/protocol/messages.ts";
import { VERSION } from "../core/version.ts";
import { backoffMs } from "./backoff.ts";
import { connect, type Listener } from "./connection.ts";
import { describeRepository } from "./git/repository.ts";
import { perform } from "./operations/perform.ts";
import type { Root } from "./root.ts";

/** A connection that lasted this long was healthy, so the next failure starts the backoff afresh. */
const HEALTHY_MS = 5_000;

export interface RelayOptions {
  root: Root;
  account: Account;
  signal: AbortSignal;
  /** Hears of each connection and of everything done on the gateway's behalf. */
  report(line: string): void;
  onReady?(): void;
}

/** Serves one folder until `signal` aborts, dialling again whenever that could help. Throws when it could not. */
export async function runRelay({ root, account, signal, report, onReady }: RelayOptions): Promise<void> {
  let failures = 0;
  let lastProblem: string | undefined;
  let welcomedAt = Number.POSITIVE_INFINITY;

  const listener: Listener = {
    onAsk: (ask) => perform(root, ask, report),
    onWelcome({ project, workspace, user }) {
      welcomedAt = Date.now();
      lastProblem = undefined;
      report(
        `Relay ready: ${root.path} is project ${project.name}, for ${user} in the ${workspace} workspace. It can only read.`,
      );
      onReady?.();
    },
  };

  let hello = await helloFrom(root);
  while (!signal.aborted) {
    const ended = await connect(account, hello, listener, signal);
    if (signal.aborted) return;
    if (!ended.retryable && ended.code !== "internal") throw ended;

    if (ended.message !== lastProblem) report(`${ended.message} Dialling again until it answers.`);
    lastProblem = ended.message;
    if (Date.now() - welcomedAt > HEALTHY_MS) failures = 0;
    welcomedAt = Number.POSITIVE_INFINITY;
    await sleep(backoffMs(failures++), undefined, { signal }).catch(() => {});
    // Described anew, so that a remote added since is noticed. If git is slow just now, the last word stands.
    hello = await helloFrom(root).catch(() => hello);
  }
}

async function helloFrom(root: Root): Promise<Hello> {
  return {
    type: "hello",
    version: VERSION,
    folder: { id: root.id, root: root.path, typedRoot: root.typedPath === root.path ? undefined : root.typedPath },
    repository: await describeRepository(root),
  };
}
