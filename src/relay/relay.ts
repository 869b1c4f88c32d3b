import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import type { Account } from "../client/account.ts";
import { timeoutMs } from "../client/gateway.ts";
import { readFailure, unreachable } from "../client/http.ts";
import { createProxyAgent } from "../client/proxy.ts";
import { updateNotice } from "../client/update-notice.ts";
import { Failure, type Result, toResult } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import {
  type Ask,
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  FromGateway,
  type FromRelay,
  type Hello,
  MACHINE_CHARS,
  MAX_MESSAGE_BYTES,
  PING,
  PING_INTERVAL_MS,
  RELAY_PATH,
  type Welcome,
} from "../core/protocol/messages.ts";
import { describeOldGateway, isTooOld } from "../core/protocol/versions.ts";
import { VERSION } from "../core/version.ts";
import { Checkout } from "./checkout.ts";
import { describeRepository } from "./git/repository.ts";
import type { Grants } from "./grants/grants.ts";
import { perform } from "./operations/perform.ts";
import type { Root } from "./root.ts";

const BACKOFF_MS = { first: 250, longest: 15_000 };
/** A connection that lasted this long was healthy, so the next failure starts the backoff afresh. */
const HEALTHY_MS = 5_000;
/** An agent is in the middle of debugging, and its next call will wait only a few seconds for us. */
const DEBUGGING_REDIAL_MS = 1_000;

interface RelayOptions {
  root: Root;
  grants: Grants;
  account: Account;
  signal: AbortSignal;
  /** Hears of each connection and of everything done on the gateway's behalf. */
  report(line: string): void;
  onReady?(): void;
  /** Hears, each time, that the gateway is newer than we are. */
  onOutdated?(notice: string): void;
  /** Asked before each operation. Throws a refusal once the folder may no longer be served. */
  checkAllowed?(): Promise<void>;
  /** Set when this relay is part of `dejabug mcp`. */
  bridge?: string;
  /** Set when it is part of `dejabug serve`. */
  server?: string;
}

type ConnectionOptions = Omit<RelayOptions, "root" | "grants" | "report">;

/** Serves one folder until `signal` aborts, dialling again whenever that could help. Throws when it could not. */
export async function runRelay(options: RelayOptions): Promise<void> {
  const checkout = new Checkout(options.root, options.grants, options.report);
  await stayConnected(checkout, options).finally(() => checkout.close());
}

/** The same, for a checkout that outlives its connection. */
export async function stayConnected(checkout: Checkout, options: ConnectionOptions): Promise<void> {
  const { account, signal, onReady, onOutdated } = options;
  const { root, grants, report, say, history, background } = checkout;
  background.account = account;
  // What was done for an earlier account is not this one's to see.
  history.clear();
  const names = { bridge: options.bridge, server: options.server, instance: randomUUID() };
  let failures = 0;
  let lastProblem: string | undefined;
  let welcomedAt = Number.POSITIVE_INFINITY;

  const listener: Listener = {
    async onAsk(ask) {
      const allowed = await toResult(() => options.checkAllowed?.());
      if (allowed.ok) {
        background.catchUpIfDue();
        return perform(checkout, ask);
      }
      report(`declined ${ask.operation}: ${allowed.error.message}`);
      return allowed;
    },
    async onWelcome({ project, workspace, user, version }) {
      welcomedAt = Date.now();
      lastProblem = undefined;
      const place = `${root.path} is project ${project.name}, for ${user} in the ${workspace} workspace`;
      say(`Relay ready: ${place}. ${await grants.describe()}`);
      const notice = updateNotice(account.origin, version);
      if (notice) onOutdated?.(notice);
      onReady?.();
      void background.catchUp();
    },
  };

  let hello = await buildHello(root, names);
  while (!signal.aborted) {
    const ended = await connect(account, hello, listener, signal);
    if (signal.aborted) return;
    if (!ended.retryable && ended.code !== "internal") throw ended;

    if (ended.message !== lastProblem) say(`${ended.message} Dialling again until it answers.`);
    lastProblem = ended.message;
    if (Date.now() - welcomedAt > HEALTHY_MS) failures = 0;
    welcomedAt = Number.POSITIVE_INFINITY;
    const longest = checkout.targets.running.length > 0 ? DEBUGGING_REDIAL_MS : Number.POSITIVE_INFINITY;
    await sleep(Math.min(backoffMs(failures++), longest), undefined, { signal }).catch(() => {});
    // Described anew, so that a remote added since is noticed. If git fails just now, the last hello is used.
    hello = await buildHello(root, names).catch(() => hello);
  }
}

/** Doubles with each failure. Half is random, so that relays cut off together do not all return together. */
export function backoffMs(failures: number, random: number = Math.random()): number {
  const ceiling = Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.longest);
  return (ceiling * (1 + random)) / 2;
}

async function buildHello(root: Root, names: Pick<Hello, "bridge" | "server" | "instance">): Promise<Hello> {
  return {
    type: "hello",
    version: VERSION,
    folder: { id: root.id, root: root.path, typedRoot: root.typedPath === root.path ? undefined : root.typedPath },
    repository: await describeRepository(root),
    machine: hostname().slice(0, MACHINE_CHARS),
    ...names,
  };
}

const CLOSE_NORMAL = 1000;
const CLOSE_WAIT_MS = 1_000;

interface Listener {
  onWelcome(welcome: Welcome): void;
  onAsk(ask: Ask): Promise<Result<unknown>>;
}

/** Its owner disconnected this relay, so nothing may start it again unasked. */
export class Dismissed extends Failure {}

/** One socket's life, from dialling to closing. Resolves with why it ended. */
function connect(account: Account, hello: Hello, listener: Listener, signal: AbortSignal): Promise<Failure> {
  const { origin, token, workspace } = account;
  const query = workspace === undefined ? "" : `?${new URLSearchParams({ workspace })}`;
  const socket = new WebSocket(origin.replace(/^http/, "ws") + RELAY_PATH + query, {
    headers: { Authorization: `Bearer ${token}` },
    agent: createProxyAgent(account),
    maxPayload: MAX_MESSAGE_BYTES,
    // Messages are small, and compressing each would add a millisecond to a debugger's step.
    perMessageDeflate: false,
  });
  const send = (message: FromRelay): void => socket.send(JSON.stringify(message), () => {});

  return new Promise((resolve) => {
    const end = (why: Failure): void => {
      clearTimeout(greeting);
      clearInterval(heartbeat);
      signal.removeEventListener("abort", leave);
      socket.terminate();
      resolve(why);
    };
    const leave = (): void => {
      socket.close(CLOSE_NORMAL);
      setTimeout(() => socket.terminate(), CLOSE_WAIT_MS).unref();
    };
    const fellSilent = (): void => end(new Failure("timeout", `The gateway at ${origin} is not answering.`));

    // A dropped network closes nothing, so silence has to count as the end.
    const greeting = setTimeout(fellSilent, timeoutMs());
    let heard = true;
    const heartbeat = setInterval(() => {
      if (socket.readyState !== WebSocket.OPEN) return;
      if (!heard) return fellSilent();
      heard = false;
      socket.send(PING, () => {});
    }, PING_INTERVAL_MS);

    signal.addEventListener("abort", leave);
    socket.on("open", () => send(hello));
    socket.on("unexpected-response", async (_request, response) => end(await readFailure(origin, response)));
    socket.on("error", (error) => end(unreachable(origin, error)));
    socket.on("close", (code, reason) => end(explainClose(code, reason.toString())));
    socket.on("message", async (data) => {
      heard = true;
      const message = parseJson(FromGateway, data.toString());
      if (message?.type === "ask") send({ type: "reply", id: message.id, result: await listener.onAsk(message) });
      if (message?.type !== "welcome") return;
      if (isTooOld(message.version)) return end(new Failure("unsupported", describeOldGateway(origin)));
      clearTimeout(greeting);
      listener.onWelcome(message);
    });
  });
}

function explainClose(code: number, reason: string): Failure {
  if (code === CLOSE_DISMISSED) return new Dismissed("refused", reason);
  if (code === CLOSE_REVOKED) return new Failure("unauthorized", `${reason} \`dejabug status\` shows what is in use.`);
  if (code === CLOSE_BAD_MESSAGE) return new Failure("unsupported", `The gateway closed the connection: ${reason}`);
  return new Failure("unavailable", "The connection to the gateway was lost.");
}
